product: litellm
cases:
  GHSA-7hp6-4w63-5g45:
    - {version: 1.91.0, verdict: exposed}
    - {version: 1.91.0, program: vllm-serve, verdict: not_exposed}
    - {version: 1.90.7, verdict: not_exposed}
    - {version: 1.87.0, env: {EXPERIMENTAL_UI_LOGIN: "True"}, verdict: exposed}
    - {version: 1.87.0, env: {EXPERIMENTAL_UI_LOGIN: "False"}, verdict: not_exposed}
    - {version: 1.87.0, flags: {config: /app/config.yaml}, verdict: unknown}
    - {version: 1.100.4, verdict: absent}
    - {version: 1.101.2, verdict: exposed}
    - {version: 1.103.1, verdict: absent}
    - {version: 1.104.0rc1, verdict: exposed}
    - {version: 1.104.0, verdict: absent}
  GHSA-r75f-5x8p-qvmc: &proxy
    - {version: 1.83.0, verdict: exposed}
    - {version: 1.83.0, program: unknown, verdict: unknown}
    - {version: 1.83.0, program: sglang, verdict: not_exposed}
    - {version: 1.84.0, verdict: absent}
  GHSA-v4p8-mg3p-g94g: *proxy
  GHSA-4xpc-pv4p-pm3w: *proxy
  PYSEC-2026-2:
    - {version: 1.82.6, verdict: absent}
    - {version: 1.82.7, program: vllm-serve, verdict: exposed}
    - {version: 1.82.8, program: unknown, verdict: exposed}
    - {version: 1.83.0, verdict: absent}
---
product: sglang
cases:
  GHSA-h6rf-77vv-9mvj:
    - {version: 0.5.15, env: {DUMPER_SERVER_PORT: reuse}, verdict: exposed}
    - {version: 0.5.15, env: {DUMPER_SERVER_PORT: "-1"}, verdict: not_exposed}
    - {version: 0.5.15, verdict: not_exposed}
  CVE-2026-5760:
    - {version: 0.5.10.post1, verdict: exposed}
    - {version: 0.5.9, admitted: true, verdict: mitigated}
    - {version: 0.5.11, verdict: absent}
---
product: tgi
cases:
  CVE-2026-63086:
    - version: 3.3.7
      config: {architectures: [Qwen2VLForConditionalGeneration], model_type: qwen2_vl}
      verdict: exposed
    - {version: 3.3.7, verdict: unknown}
    - version: 3.3.7
      config: {architectures: [LlamaForCausalLM], model_type: llama}
      verdict: not_exposed
---
product: ollama
cases:
  CVE-2025-63389:
    - {version: 0.13.5, verdict: exposed}
    - {version: 0.24.0, verdict: unknown}
---
product: triton
cases:
  NVIDIA-5865:
    - {version: "26.05", verdict: exposed}
    - {version: "26.06", verdict: absent}
  NVIDIA-5734:
    - {version: "25.09", verdict: exposed}
    - {version: "25.10", verdict: absent}
---
product: cuda
cases:
  NVIDIA-5755:
    - {version: 13.0.96, program: vllm-serve, verdict: not_exposed}
    - {version: 13.0.96, program: unknown, verdict: unknown}
    - {version: 13.1.0, program: unknown, verdict: absent}
  NVIDIA-5577:
    - {version: 12.6.1, verdict: exposed}
    - {version: 12.6.2, verdict: absent}
    - {version: 12.6.68, verdict: exposed}
    - {version: 12.6.77, verdict: absent}
---
product: cpython
cases:
  CVE-2026-9669:
    - {version: 3.11.2, verdict: exposed}
    - {version: 3.13.14, verdict: absent}
    - {version: 3.14.5, verdict: exposed}
  CVE-2024-6232:
    - {version: 3.7.17, verdict: exposed}
    - {version: 3.11.10, verdict: absent}
    - {version: 3.12.5, verdict: exposed}
