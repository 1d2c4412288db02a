# Flaws in decoding and sampling video.
product: vllm
features:
  pynvvideocodec:
    when: {component: pynvvideocodec}
    if_true: PyNvVideoCodec is installed
    if_false: PyNvVideoCodec is not installed
    basis: The GPU decoder is a package of its own, in requirements/cuda.txt from 0.25.0.

  deepstream:
    when:
      all:
        - since: 0.26.0
        - any:
            - component: nvidia-deepstream-videodecode-cu13
            - {flag: media-io-kwargs, contains: [deepstream]}
    if_true: the DeepStream decoder is installed
    if_false: the DeepStream decoder is not installed
    basis: >-
      The backend first ships in 0.26.0, and imports the package of setup.py's deepstream extra.
      A launch that names the backend is taken to have it.

  minimax-m3-model:
    when:
      any:
        - architecture: ["MiniMaxM3*"]
        - flag: hf-overrides.architectures
          contains: [MiniMaxM3]
    if_true: the model is MiniMax M3
    if_false: the model is not MiniMax M3
    basis: The names that registry.py maps to vllm/models/minimax_m3, 0.24.0 to 0.30.0.

  nano-nemotron-model:
    when:
      any:
        - architecture: ["NemotronH_Nano_*", "NemotronH_Super_Omni*"]
        - flag: hf-overrides.architectures
          contains: [NemotronH_Nano_, NemotronH_Super_Omni]
    if_true: the model is Nano Nemotron VL
    if_false: the model is not Nano Nemotron VL
    basis: The names that registry.py maps to nano_nemotron_vl.py, 0.10.2 to 0.27.1.

advisories:
  - id: GHSA-894j-wg8m-63h8
    aliases: [CVE-2026-126394]
    title: A request picks the OpenPangu video sampler and any number of frames
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-10-27
    affected: [{introduced: 0.30.0, fixed: 0.31.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record has the request select the sampler, so any model that takes video will do.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-894j-wg8m-63h8
      - https://www.cve.org/CVERecord?id=CVE-2026-126394

  - id: GHSA-4m6g-h9mv-wqjc
    aliases: [CVE-2026-116179]
    title: A request's media_io_kwargs lift the cap on inline video frames
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.18.0, fixed: 0.31.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record names VideoMediaIO.load_base64, which every model's video goes through.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-4m6g-h9mv-wqjc
      - https://www.cve.org/CVERecord?id=CVE-2026-116179

  - id: GHSA-vxqj-p4gw-9h4c
    aliases: [CVE-2026-126399]
    title: A request's num_frames overrides the server's frame limit
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-10-27
    affected: [{introduced: 0.19.0, fixed: 0.31.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record names VideoMediaIO, which every model's video goes through.
    note: Its record describes much the same flaw as that of GHSA-4m6g-h9mv-wqjc.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-vxqj-p4gw-9h4c
      - https://www.cve.org/CVERecord?id=CVE-2026-126399

  - id: GHSA-w4cg-mhc7-mgw3
    aliases: [CVE-2026-126396]
    title: A request's min_pixels makes MiniMax M3 enlarge every video frame
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-10-27
    affected: [{introduced: 0.24.0, fixed: 0.31.0}]
    active: {all: [minimax-m3-model, video-input]}
    basis: The CVE record names MiniMax M3's video processor.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-w4cg-mhc7-mgw3
      - https://www.cve.org/CVERecord?id=CVE-2026-126396

  - id: GHSA-x6mc-67gf-chw4
    aliases: [CVE-2026-105758]
    title: The Qwen-VL video samplers obey a request's max_frames without a ceiling
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-10-05
    affected: [{introduced: 0.24.0, fixed: 0.30.0}]
    active: {any: [video-input, unchecked-media]}
    basis: >-
      The CVE record has the request set the sampler's options. VideoMediaIO takes video_backend
      from the request (0.25.0 to 0.29.0), so any model that takes video will do.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-x6mc-67gf-chw4
      - https://www.cve.org/CVERecord?id=CVE-2026-105758
      - https://github.com/vllm-project/vllm/pull/56729

  - id: GHSA-58v5-2m8f-94pr
    aliases: [CVE-2026-105760]
    title: A request picks the GLMGA video sampler and a huge list of frames
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-10-05
    affected: [{introduced: 0.23.0rc2, fixed: 0.30.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record has the request select the sampler, so any model that takes video will do.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-58v5-2m8f-94pr
      - https://www.cve.org/CVERecord?id=CVE-2026-105760
      - https://github.com/vllm-project/vllm/pull/54935

  - id: GHSA-j682-9xp5-rrf3
    aliases: [CVE-2026-100649]
    title: Each video sampler gets its own quota of PyNvVideoCodec decoders
    severity: low
    score: 3.7
    impact: denial of service
    published: 2026-09-12
    affected: [{fixed: 0.29.0}]
    active: {all: [{any: [video-input, unchecked-media]}, pynvvideocodec]}
    basis: The CVE record names video requests and PyNvVideoCodec's decoders.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-j682-9xp5-rrf3
      - https://www.cve.org/CVERecord?id=CVE-2026-100649

  - id: GHSA-936p-m5pv-vvjf
    aliases: [CVE-2026-90554]
    title: Nano Nemotron VL decodes a video's sound track without limits
    severity: medium
    score: 6.2
    impact: denial of service
    published: 2026-08-28
    affected: [{introduced: 0.10.2, fixed: 0.28.0}]
    active: {all: [nano-nemotron-model, video-input]}
    basis: >-
      The CVE record names nano_nemotron_vl.py and video input. It also names use_audio_in_video,
      which a request can set.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-936p-m5pv-vvjf
      - https://www.cve.org/CVERecord?id=CVE-2026-90554

  - id: GHSA-8pw2-6jv3-mj5j
    aliases: [CVE-2026-69147]
    title: A request picks the GPU video decoder, for which no memory was set aside
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-09-16
    affected: [{fixed: 0.28.0}]
    active: {all: [{any: [video-input, unchecked-media]}, pynvvideocodec]}
    basis: >-
      The CVE record asks for video input and PyNvVideoCodec, whatever decoder the launch names.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-8pw2-6jv3-mj5j
      - https://www.cve.org/CVERecord?id=CVE-2026-69147
      - https://github.com/vllm-project/vllm/pull/47259

  - id: GHSA-cqm8-jxg6-fqfq
    aliases: [CVE-2026-78684]
    title: A request starts the DeepStream video decoder, which has no pixel limit
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-08-11
    affected: [{fixed: 0.27.0}]
    active: {all: [{any: [video-input, unchecked-media]}, deepstream]}
    basis: >-
      The CVE record has the request select the decoder. multimodal/video.py of 0.26.0 imports it
      only then.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-cqm8-jxg6-fqfq
      - https://www.cve.org/CVERecord?id=CVE-2026-78684

  - id: GHSA-pq5c-rjhq-qp7p
    aliases: [CVE-2026-34755]
    title: An inline video/jpeg URL may hold any number of frames
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-04-03
    affected: [{introduced: 0.7.0, fixed: 0.19.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record names VideoMediaIO.load_base64, which every model's video goes through.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-pq5c-rjhq-qp7p
      - https://www.cve.org/CVERecord?id=CVE-2026-34755

  - id: GHSA-wcwg-c5fc-9vrc
    aliases: [CVE-2026-5497]
    title: Thousands of inline JPEG frames exhaust memory
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-06-11
    affected: [{introduced: 0.8.0, fixed: 0.19.0}]
    active: {any: [video-input, unchecked-media]}
    basis: The CVE record names VideoMediaIO.load_base64, which every model's video goes through.
    note: Its record describes the same flaw as that of GHSA-pq5c-rjhq-qp7p, with a higher score.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-wcwg-c5fc-9vrc
      - https://www.cve.org/CVERecord?id=CVE-2026-5497
