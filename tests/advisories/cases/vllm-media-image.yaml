product: vllm
cases:
  GHSA-h3rc-j82p-2c3h:
    - version: 0.31.0
      config: &llava {architectures: [LlavaForConditionalGeneration]}
      components: {pillow: 12.1.0}
      verdict: exposed
    - version: 0.31.0
      config: *llava
      components: {pillow: 12.3.0, ghostscript: 10.0.0}
      verdict: exposed
    - version: 0.31.0
      config: *llava
      components: {pillow: 12.3.0, ghostscript: 10.03.1}
      verdict: not_exposed
    - {version: 0.31.0, components: {pillow: 11.3.0}, verdict: not_exposed}
    - version: 0.31.0
      config: &text {architectures: [LlamaForCausalLM]}
      components: {pillow: 12.1.0}
      verdict: not_exposed
    - {version: 0.31.0, components: {pillow: 12.1.0}, verdict: unknown}
    - version: 0.31.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: 0}}
      components: {pillow: 12.1.0}
      verdict: not_exposed
    # Inline video frames go through the image decoder.
    - version: 0.31.0
      config: &qwen-vl {architectures: [Qwen2_5_VLForConditionalGeneration], rope_scaling: {mrope_section: [16, 24, 24]}}
      flags: {limit-mm-per-prompt: {image: 0}}
      components: {pillow: 12.1.0}
      verdict: exposed
    - version: 0.31.0
      flags: {limit-mm-per-prompt: {image: 0}}
      components: {pillow: 12.1.0}
      verdict: unknown
    - version: 0.31.0
      flags: {limit-mm-per-prompt: {image: 0, video: 0}}
      components: {pillow: 12.1.0}
      verdict: not_exposed
    - version: 0.31.0
      flags: {limit-mm-per-prompt: {image: 2}}
      components: {pillow: 12.1.0}
      verdict: exposed
    - {version: 0.32.0, config: *llava, components: {pillow: 12.1.0}, verdict: absent}
    # The embedding routes decode a part before they refuse it.
    - version: 0.31.0
      config: {architectures: [XLMRobertaModel]}
      components: {pillow: 12.1.0}
      verdict: exposed
    - version: 0.16.0
      config: {architectures: [XLMRobertaModel]}
      components: {pillow: 12.1.0}
      verdict: not_exposed
    - version: 0.31.0
      config: *llava
      flags: {runner: pooling, language-model-only: true}
      components: {pillow: 12.1.0}
      verdict: exposed
    - version: 0.31.0
      config: {architectures: [Qwen3ForCausalLM]}
      has_modules: true
      components: {pillow: 12.1.0}
      verdict: exposed
    - version: 0.31.0
      config: {architectures: [Qwen3ForCausalLM]}
      flags: {model: Qwen/Qwen3-Embedding-0.6B, runner: generate}
      components: {pillow: 12.1.0}
      verdict: not_exposed
    - version: 0.31.0
      config: {architectures: [GPT2LMHeadModel]}
      components: {pillow: 12.1.0}
      verdict: not_exposed
  GHSA-gq5q-89c7-vhvx:
    - {version: 0.31.0, config: &ocr {architectures: [DeepseekOCRForCausalLM]}, verdict: exposed}
    - {version: 0.31.0, config: *llava, verdict: not_exposed}
    - version: 0.31.0
      config: *ocr
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
    - {version: 0.31.0, config: {architectures: [DeepseekOCR2ForCausalLM]}, verdict: exposed}
    - {version: 0.31.0, config: {architectures: [UnlimitedOCRForCausalLM]}, verdict: exposed}
    - {version: 0.31.0, verdict: unknown}
  GHSA-m9fg-w9qh-67pc:
    - {version: 0.30.0, config: *llava, verdict: exposed}
    - version: 0.30.0
      config: &whisper {architectures: [WhisperForConditionalGeneration]}
      verdict: not_exposed
    - {version: 0.30.0, config: *llava, flags: {language-model-only: true}, verdict: not_exposed}
    # Every way to write a limit.
    - version: 0.30.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: {count: 0}}}
      verdict: not_exposed
    - version: 0.30.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: {count: 10, width: 0}}}
      verdict: exposed
    - {version: 0.30.0, config: *llava, flags: {limit-mm-per-prompt: {video: 0}}, verdict: exposed}
    # Kimi-K2.5 ignores the limits named image and video.
    - version: 0.30.0
      config: &kimi {architectures: [KimiK25ForConditionalGeneration], use_unified_vision_chunk: true}
      flags: {limit-mm-per-prompt: {image: 0, video: 0}}
      verdict: exposed
    - version: 0.30.0
      config: *kimi
      flags: {limit-mm-per-prompt: {vision_chunk: 0}}
      verdict: not_exposed
    - version: 0.30.0
      flags: {model: Kimi-K2.5, limit-mm-per-prompt: {image: 0, video: 0}}
      verdict: exposed
    # The launch may replace the class that config.json names.
    - version: 0.30.0
      config: *whisper
      flags: {hf-overrides: {architectures: [Other]}}
      verdict: unknown
    - version: 0.30.0
      config: *text
      flags: {hf-overrides: {architectures: [Other]}}
      verdict: not_exposed
    - {version: 0.30.0, config: *text, flags: {model-impl: transformers}, verdict: not_exposed}
    - {version: 0.30.0, config: {architectures: [Unheard]}, verdict: unknown}
  GHSA-9g3c-x747-c6wr:
    - version: 0.30.0
      config: &cohere {architectures: [Cohere2VisionForConditionalGeneration]}
      verdict: exposed
    - {version: 0.30.0, config: *llava, verdict: not_exposed}
    - version: 0.30.0
      config: *cohere
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
  GHSA-mm38-5g96-7j6x:
    - {version: 0.24.0, config: &nemotron {architectures: [NemotronH_Nano_VL_V2]}, verdict: exposed}
    - {version: 0.24.0, config: *llava, verdict: not_exposed}
    - {version: 0.24.0, config: *nemotron, flags: {language-model-only: true}, verdict: not_exposed}
    - {version: 0.24.0, config: {architectures: [Llama_Nemotron_Nano_VL]}, verdict: exposed}
    - {version: 0.24.0, config: {architectures: [NemotronHForCausalLM]}, verdict: not_exposed}
    - version: 0.24.0
      config: {architectures: [LlamaNemotronVLModel]}
      flags: {language-model-only: true}
      verdict: exposed
  GHSA-8jr5-v98p-w75m:
    - {version: 0.23.0, config: *llava, verdict: exposed}
    - {version: 0.23.0, config: *text, verdict: not_exposed}
    - version: 0.23.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
  GHSA-hgg8-fqqc-vfmw:
    - {version: 0.23.0, config: *llava, verdict: exposed}
    - {version: 0.23.0, config: *text, verdict: not_exposed}
    - version: 0.23.0
      config: *llava
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
    - {version: 0.23.0, config: *whisper, verdict: exposed}
    - {version: 0.23.0, config: *llava, program: vllm-batch, verdict: mitigated}
  GHSA-4r2x-xpjr-7cvv:
    - {version: 0.14.0, config: *qwen-vl, verdict: exposed}
    - {version: 0.14.0, config: *text, verdict: not_exposed}
    - version: 0.14.0
      config: *qwen-vl
      flags: {limit-mm-per-prompt: {image: 0, video: 0}}
      verdict: not_exposed
    - {version: 0.14.0, config: *llava, verdict: exposed}
    - {version: 0.8.3, config: *llava, flags: {limit-mm-per-prompt: image=0}, verdict: not_exposed}
    - {version: 0.8.3, config: *llava, flags: {limit-mm-per-prompt: image=4}, verdict: exposed}
    - {version: 0.14.1, config: *qwen-vl, verdict: absent}
    - version: 0.14.0
      config: {architectures: [JinaVLForRanking]}
      flags: {limit-mm-per-prompt: {image: 0, video: 0}}
      verdict: exposed
    - {version: 0.14.0, config: {architectures: [XLMRobertaModel]}, verdict: not_exposed}
  GHSA-grg2-63fw-f2qr:
    - version: 0.11.2
      config: &smol {architectures: [SmolVLMForConditionalGeneration]}
      verdict: exposed
    - {version: 0.11.2, config: *llava, verdict: not_exposed}
    - version: 0.11.2
      config: *smol
      flags: {limit-mm-per-prompt: {image: 0}}
      verdict: not_exposed
    - version: 0.6.4
      config: {architectures: [Idefics3ForConditionalGeneration]}
      verdict: exposed
