product: vllm
cases:
  GHSA-5q78-j82c-2vr2:
    - version: 0.29.0
      config: {architectures: [HunYuanVLForConditionalGeneration]}
      flags: {enable-prompt-embeds: true}
      verdict: exposed
    - version: 0.29.0
      config: {rope_scaling: {xdrope_section: [16, 16]}}
      flags: {enable-prompt-embeds: true}
      verdict: exposed
    - version: 0.29.0
      config: &qwen-vl {architectures: [Qwen2_5_VLForConditionalGeneration], rope_scaling: {mrope_section: [16, 24, 24]}}
      flags: {enable-prompt-embeds: true}
      verdict: not_exposed
    - {version: 0.29.0, verdict: not_exposed}
    - {version: 0.29.0, flags: {enable-prompt-embeds: true}, verdict: unknown}
  GHSA-pr7f-p5mw-fc87:
    - version: 0.25.1
      config: &text {architectures: [LlamaForCausalLM]}
      flags: {enable-prompt-embeds: true}
      verdict: exposed
    - {version: 0.25.1, flags: {enable-mm-embeds: true}, verdict: exposed}
    - {version: 0.25.1, config: *text, flags: {enable-mm-embeds: true}, verdict: not_exposed}
    - {version: 0.25.1, verdict: not_exposed}
  GHSA-33cg-gxv8-3p8g:
    - {version: 0.23.0, config: *qwen-vl, flags: {enable-prompt-embeds: true}, verdict: exposed}
    - version: 0.23.0
      config: {rope_scaling: null, text_config: {rope_scaling: {mrope_section: [24]}}}
      flags: {enable-prompt-embeds: true}
      verdict: exposed
    - {version: 0.23.0, config: *qwen-vl, verdict: not_exposed}
    - {version: 0.23.0, config: *text, flags: {enable-prompt-embeds: true}, verdict: not_exposed}
    - version: 0.23.0
      config: &llava {architectures: [LlavaForConditionalGeneration]}
      flags: {enable-prompt-embeds: true}
      verdict: unknown
    - {version: 0.23.0, flags: {enable-prompt-embeds: true}, verdict: unknown}
  GHSA-wv77-2vpf-vmmg:
    - {version: 0.13.0, config: *llava, flags: {enable-mm-embeds: true}, verdict: exposed}
    - {version: 0.11.1, config: *llava, verdict: not_exposed}
    - {version: 0.11.0, config: *llava, verdict: exposed}
    - {version: 0.14.0, config: *llava, flags: {enable-mm-embeds: true}, verdict: absent}
  GHSA-mcmc-2m55-j8jj:
    - {version: 0.12.0, config: *text, flags: {enable-prompt-embeds: true}, verdict: exposed}
    - {version: 0.12.0, config: *llava, flags: {enable-mm-embeds: true}, verdict: exposed}
    - {version: 0.11.1, verdict: not_exposed}
    - {version: 0.11.0, config: *text, verdict: exposed}
  GHSA-mrw7-hf4f-83pf:
    - {version: 0.11.0, config: *text, verdict: exposed}
    - {version: 0.11.1, config: *text, flags: {enable-prompt-embeds: true}, verdict: absent}
  GHSA-pmqf-x6x8-p7qw:
    - {version: 0.11.0, config: *llava, verdict: exposed}
    - {version: 0.11.0, config: *text, verdict: not_exposed}
    - version: 0.11.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
