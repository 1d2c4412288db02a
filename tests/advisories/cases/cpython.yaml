product: cpython
cases:
  INFERWARD-2026-0001:
    - {version: 3.12.3, program: vllm-serve, components: {vllm: 0.35.0}, verdict: exposed}
    - {version: 3.11.2, program: vllm-serve, components: {vllm: 0.35.0}, verdict: unknown}
    - {version: 3.13.0, program: vllm-serve, components: {vllm: 0.35.0}, verdict: unknown}
    - {version: 3.12.3, program: llama-server, verdict: not_exposed}
    - {version: 3.12.3, program: vllm-serve, components: {vllm: 0.2.2}, verdict: not_exposed}
    - {version: 3.12.3, program: vllm-serve, components: {vllm: 0.35.0}, admitted: true, verdict: mitigated}
    - {version: 3.12.3, program: vllm-serve, components: {vllm: 0.10.2}, admitted: true, verdict: exposed}
    - version: 3.12.3
      program: vllm-serve
      components: {vllm: 0.35.0}
      admitted: true
      flags: {trust-request-chat-template: true}
      verdict: exposed
