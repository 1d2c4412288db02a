# Flaws in the tensors that a caller sends in place of text or media.
product: vllm
features:
  mrope-model:
    when:
      any:
        - config: rope_scaling.mrope_section
        - config: rope_parameters.mrope_section
        - config: text_config.rope_scaling.mrope_section
        - config: text_config.rope_parameters.mrope_section
        - config: thinker_config.text_config.rope_scaling.mrope_section
        - config: thinker_config.text_config.rope_parameters.mrope_section
        - {flag: hf-overrides, contains: [mrope_section]}
        - all:
            - model: known
            - modality: any
            - unknown: whether the model's configuration class turns M-RoPE on by default
              settle: drop --enable-prompt-embeds, or upgrade
    if_true: the model uses M-RoPE
    if_false: the model does not use M-RoPE
    basis: >-
      uses_mrope in transformers_utils/config.py looks for mrope_section, 0.12.0 to 0.23.0. A
      multimodal model's class may supply that key where config.json has none.

  xdrope-model:
    when:
      any:
        - architecture: ["HunYuanVL*"]
        - config: xdrope_section
        - config: rope_scaling.xdrope_section
        - config: rope_parameters.xdrope_section
        - {flag: hf-overrides, contains: [xdrope_section, HunYuanVL]}
    if_true: the model uses XD-RoPE
    if_false: the model does not use XD-RoPE
    basis: >-
      uses_xdrope_dim in transformers_utils/config.py looks for xdrope_section, and only
      hunyuan_vision.py implements it, in 0.28.0.

advisories:
  - id: GHSA-5q78-j82c-2vr2
    aliases: [CVE-2026-126398]
    title: A prompt of embeddings alone stops the engine of XD-RoPE models
    severity: medium
    score: 5.9
    impact: denial of service
    published: 2026-10-27
    affected: [{introduced: 0.28.0, fixed: 0.30.0}]
    active: {all: [prompt-embeds, xdrope-model]}
    basis: The CVE record names --enable-prompt-embeds and XD-RoPE models.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-5q78-j82c-2vr2
      - https://www.cve.org/CVERecord?id=CVE-2026-126398

  - id: GHSA-pr7f-p5mw-fc87
    aliases: [CVE-2026-73557]
    title: Concurrent embeddings race past the check of sparse tensors
    severity: medium
    score: 6.3
    impact: denial of service, possible code execution
    published: 2026-07-27
    affected: [{introduced: 0.20.2rc0, fixed: 0.26.0}]
    active: {any: [prompt-embeds, media-embeds]}
    basis: >-
      The CVE record names --enable-prompt-embeds. Media embeddings rely on the same process-wide
      check (multimodal/media/image.py, 0.25.0).
    note: Other sources start at 0.21.0; this range follows the CVE record.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-pr7f-p5mw-fc87
      - https://www.cve.org/CVERecord?id=CVE-2026-73557
      - https://github.com/vllm-project/vllm/pull/48583

  - id: GHSA-33cg-gxv8-3p8g
    aliases: [CVE-2026-55514]
    title: A prompt of embeddings alone stops the engine of M-RoPE models
    severity: high
    score: 7.1
    impact: denial of service
    published: 2026-07-06
    affected: [{introduced: 0.12.0, fixed: 0.24.0}]
    active: {all: [prompt-embeds, mrope-model]}
    basis: >-
      The CVE record names prompt embeddings and M-RoPE. 0.24.0 drops the assertion from
      _init_mrope_positions in gpu_model_runner.py.
    note: The repository advisory rates it medium.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-33cg-gxv8-3p8g
      - https://www.cve.org/CVERecord?id=CVE-2026-55514
      - https://github.com/vllm-project/vllm/pull/45252

  - id: GHSA-wv77-2vpf-vmmg
    title: Media embeddings of the wrong shape stop the engine where they are enabled
    severity: medium
    impact: denial of service
    published: 2026-01-21
    affected: [{introduced: 0.5.5, fixed: 0.14.0}]
    active: media-embeds
    basis: >-
      multimodal/parse.py checks the hidden size of media embeddings in 0.14.0, and not in 0.13.0.
    note: >-
      The advisory reportedly repeats the range of GHSA-pmqf-x6x8-p7qw, which ends at 0.11.1, and
      names 0.14.0 as its fix. The source bears the later end out.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-wv77-2vpf-vmmg

  - id: GHSA-mcmc-2m55-j8jj
    aliases: [CVE-2026-56340]
    title: A malformed sparse tensor corrupts memory where embeddings are enabled
    severity: high
    score: 8.8
    impact: denial of service, possible code execution
    published: 2026-01-08
    affected: [{introduced: 0.10.2, fixed: 0.13.0}]
    active: {any: [prompt-embeds, media-embeds]}
    basis: >-
      The advisory asks for embeddings to be enabled. 0.13.0 adds the check to the loaders of
      prompt, image and audio embeddings alike.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-mcmc-2m55-j8jj
      - https://www.cve.org/CVERecord?id=CVE-2026-56340
      - https://github.com/vllm-project/vllm/pull/30649

  - id: GHSA-mrw7-hf4f-83pf
    aliases: [CVE-2025-62164]
    title: A malformed sparse tensor in prompt_embeds corrupts memory
    severity: high
    score: 8.8
    impact: denial of service, possible code execution
    published: 2025-11-20
    affected: [{introduced: 0.10.2, fixed: 0.11.1}]
    note: >-
      No setting helps: these releases load the tensor even without --enable-prompt-embeds. The fix
      only made the flag necessary; GHSA-mcmc-2m55-j8jj covers what remained.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-mrw7-hf4f-83pf
      - https://www.cve.org/CVERecord?id=CVE-2025-62164
      - https://github.com/vllm-project/vllm/pull/27204

  - id: GHSA-pmqf-x6x8-p7qw
    aliases: [CVE-2025-62372]
    title: Media embeddings of the wrong shape stop the engine
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2025-11-20
    affected: [{introduced: 0.5.5, fixed: 0.11.1}]
    active: media-embeds
    basis: The CVE record names every multimodal model. The fix is the flag --enable-mm-embeds.
    note: Its CVE record scores it 8.3 under CVSS 4.0.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-pmqf-x6x8-p7qw
      - https://www.cve.org/CVERecord?id=CVE-2025-62372
      - https://github.com/vllm-project/vllm/pull/27204
