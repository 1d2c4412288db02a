product: vllm
cases:
  GHSA-894j-wg8m-63h8:
    - version: 0.30.0
      config: &qwen-vl {architectures: [Qwen2_5_VLForConditionalGeneration], rope_scaling: {mrope_section: [16, 24, 24]}}
      verdict: exposed
    - version: 0.30.0
      config: &llava {architectures: [LlavaForConditionalGeneration]}
      verdict: not_exposed
    - version: 0.30.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.30.0, config: *qwen-vl, flags: {language-model-only: true}, verdict: not_exposed}
    - version: 0.30.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: {count: 0}}}
      verdict: not_exposed
    - {version: 0.30.0, flags: {limit-mm-per-prompt: {video: 1}}, verdict: exposed}
    - {version: 0.30.0, flags: {limit-mm-per-prompt: {video: 0}}, verdict: not_exposed}
    - {version: 0.30.0, flags: {limit-mm-per-prompt: {image: 4}}, verdict: unknown}
    - version: 0.30.0
      config: &text {architectures: [LlamaForCausalLM]}
      flags: {limit-mm-per-prompt: {video: 1}}
      verdict: not_exposed
    - {version: 0.30.0, config: *llava, flags: {model-impl: transformers}, verdict: unknown}
    - {version: 0.30.0, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-4m6g-h9mv-wqjc:
    - {version: 0.30.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.30.0, config: *llava, verdict: not_exposed}
    - version: 0.30.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.30.0, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-vxqj-p4gw-9h4c:
    - {version: 0.30.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.30.0, config: *llava, verdict: not_exposed}
    - version: 0.30.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.30.0, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-w4cg-mhc7-mgw3:
    - version: 0.30.0
      config: &minimax {architectures: [MiniMaxM3SparseForConditionalGeneration]}
      verdict: exposed
    - {version: 0.30.0, config: *qwen-vl, verdict: not_exposed}
    - version: 0.30.0
      config: *minimax
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
  GHSA-x6mc-67gf-chw4:
    - {version: 0.29.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.29.0, config: *llava, verdict: not_exposed}
    - version: 0.29.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.29.0, config: &nemotron {architectures: [NemotronH_Nano_VL_V2]}, verdict: exposed}
    - {version: 0.29.0, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-58v5-2m8f-94pr:
    - {version: 0.29.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.29.0, config: *llava, verdict: not_exposed}
    - version: 0.29.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.29.0, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-j682-9xp5-rrf3:
    - {version: 0.28.0, config: *qwen-vl, components: {pynvvideocodec: 2.0.4}, verdict: exposed}
    - {version: 0.28.0, config: *qwen-vl, verdict: not_exposed}
    - {version: 0.28.0, config: *llava, components: {pynvvideocodec: 2.0.4}, verdict: not_exposed}
    - version: 0.28.0
      config: {architectures: [XLMRobertaModel]}
      components: {pynvvideocodec: 2.0.0}
      verdict: exposed
  GHSA-936p-m5pv-vvjf:
    - {version: 0.27.1, config: *nemotron, verdict: exposed}
    - {version: 0.27.1, config: *qwen-vl, verdict: not_exposed}
    - version: 0.27.1
      config: *nemotron
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - version: 0.27.1
      config: *nemotron
      flags: {limit-mm-per-prompt: {audio: 0}}
      verdict: exposed
  GHSA-8pw2-6jv3-mj5j:
    - {version: 0.27.1, config: *qwen-vl, components: {pynvvideocodec: 2.0.4}, verdict: exposed}
    - {version: 0.27.1, config: *qwen-vl, verdict: not_exposed}
    - version: 0.27.1
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      components: {pynvvideocodec: 2.0.4}
      verdict: not_exposed
    - version: 0.27.1
      config: {architectures: [XLMRobertaModel]}
      components: {pynvvideocodec: 2.0.0}
      verdict: exposed
  GHSA-cqm8-jxg6-fqfq:
    - version: 0.26.0
      config: *qwen-vl
      components: {nvidia-deepstream-videodecode-cu13: 9.0.2}
      verdict: exposed
    - version: 0.25.1
      config: *qwen-vl
      components: {nvidia-deepstream-videodecode-cu13: 9.0.2}
      verdict: not_exposed
    - version: 0.26.0
      config: *qwen-vl
      flags: {media-io-kwargs: {video: {backend: deepstream}}}
      verdict: exposed
    - {version: 0.26.0, config: *qwen-vl, verdict: not_exposed}
    - version: 0.26.0
      config: {architectures: [XLMRobertaModel]}
      components: {nvidia-deepstream-videodecode-cu13: 9.0.0}
      verdict: exposed
  GHSA-pq5c-rjhq-qp7p:
    - {version: 0.18.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.18.0, config: *llava, verdict: not_exposed}
    - version: 0.18.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - version: 0.7.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: "image=2,video=0"}
      verdict: not_exposed
    - {version: 0.7.0, config: *qwen-vl, flags: {limit-mm-per-prompt: image=0}, verdict: exposed}
    - {version: 0.8.4, config: *qwen-vl, flags: {limit-mm-per-prompt: {video: 0}}, verdict: exposed}
    - version: 0.8.5
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.18.1, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
  GHSA-wcwg-c5fc-9vrc:
    - {version: 0.18.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.18.0, config: *llava, verdict: not_exposed}
    - version: 0.18.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {video: 0}}
      verdict: not_exposed
    - {version: 0.18.1, config: {architectures: [XLMRobertaModel]}, verdict: exposed}
