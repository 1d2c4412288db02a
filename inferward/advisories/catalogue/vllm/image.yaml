# Flaws in decoding and processing images.
product: vllm
features:
  unsafe-eps-reader:
    when:
      any:
        - {component: ghostscript, versions: [{fixed: 10.03.1}]}
        - {component: pillow, versions: [{introduced: 12.0.0, last_affected: 12.2.0}]}
    if_true: Ghostscript before 10.03.1 or Pillow 12.0.0 to 12.2.0 is installed
    if_false: neither Ghostscript before 10.03.1 nor Pillow 12.0.0 to 12.2.0 is installed
    basis: >-
      CVE-2026-115915 names those Pillow releases and CVE-2024-29510, which Ghostscript fixed in
      10.03.1. A distribution's older Ghostscript may carry that fix, and still counts.

  deepseek-ocr-model:
    when:
      any:
        - architecture: ["DeepseekOCR*", "UnlimitedOCR*"]
        - flag: hf-overrides.architectures
          contains: [DeepseekOCR, UnlimitedOCR]
    if_true: the model is DeepSeek-OCR or Unlimited-OCR
    if_false: the model is not DeepSeek-OCR or Unlimited-OCR
    basis: The names that registry.py gives the three OCR models, 0.11.1 to 0.31.0.

  cohere2-vision-model:
    when:
      any:
        - architecture: ["Cohere2Vision*"]
        - flag: hf-overrides.architectures
          contains: [Cohere2Vision]
    if_true: the model is Cohere2 Vision
    if_false: the model is not Cohere2 Vision
    basis: No other model imports cohere2_vision.py, 0.10.1 to 0.30.0.

  nemotron-vl-model:
    when:
      any:
        - architecture: ["NemotronH_Nano_*", "NemotronH_Super_Omni*", "Llama_Nemotron_Nano_VL*", "LlamaNemotronVL*"]
        - flag: hf-overrides.architectures
          contains: [NemotronH_Nano_, NemotronH_Super_Omni, Llama_Nemotron_Nano_VL, LlamaNemotronVL]
    if_true: the model is a Nemotron-VL model
    if_false: the model is not a Nemotron-VL model
    basis: >-
      The names that registry.py maps to nano_nemotron_vl.py and nemotron_vl.py, which no other
      model imports, 0.10.2 to 0.24.0.

  idefics3-model:
    when:
      any:
        - architecture: ["Idefics3*", "SmolVLM*"]
        - flag: hf-overrides.architectures
          contains: [Idefics3, SmolVLM]
    if_true: the model is Idefics3 or SmolVLM
    if_false: the model is not Idefics3 or SmolVLM
    basis: smolvlm.py subclasses idefics3.py, and no other model imports it, 0.6.4 to 0.11.2.

advisories:
  - id: GHSA-h3rc-j82p-2c3h
    aliases: [CVE-2026-115915]
    title: An EPS file sent as an image reaches Ghostscript or hangs Pillow
    severity: high
    score: 8.1
    impact: code execution, denial of service
    published: 2026-10-20
    affected: [{fixed: 0.32.0}]
    active: {all: [{any: [image-decoding, unchecked-media]}, unsafe-eps-reader]}
    basis: >-
      The CVE record names the image path and both dependencies. Image.open takes any format in
      multimodal/media/image.py of 0.31.0, and a list of formats in 0.32.0.
    note: Code execution needs the old Ghostscript; the Pillow releases give denial of service.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-h3rc-j82p-2c3h
      - https://www.cve.org/CVERecord?id=CVE-2026-115915
      - https://github.com/vllm-project/vllm/pull/60022

  - id: GHSA-gq5q-89c7-vhvx
    aliases: [CVE-2026-115914]
    title: An image whose pixels sum to zero stops the engine of DeepSeek-OCR models
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-10-20
    affected: [{introduced: 0.11.1, fixed: 0.32.0}]
    active: {all: [deepseek-ocr-model, media-processor]}
    basis: The CVE record names the three models and their image path.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-gq5q-89c7-vhvx
      - https://www.cve.org/CVERecord?id=CVE-2026-115914
      - https://github.com/vllm-project/vllm/pull/59417

  - id: GHSA-m9fg-w9qh-67pc
    aliases: [CVE-2026-126395]
    title: Processor errors show the heap address of an image
    severity: medium
    score: 5.3
    impact: information leak
    published: 2026-10-27
    affected: [{introduced: 0.14.0rc1, fixed: 0.31.0}]
    active: image-decoding
    basis: The CVE record has the address come from a Pillow image in a processor's error.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-m9fg-w9qh-67pc
      - https://www.cve.org/CVERecord?id=CVE-2026-126395

  - id: GHSA-9g3c-x747-c6wr
    aliases: [CVE-2026-126397]
    title: A request's max_patches ties up the Cohere2 Vision processor
    severity: medium
    impact: denial of service
    published: 2026-10-27
    affected: [{introduced: 0.10.1, fixed: 0.31.0}]
    active: {all: [cohere2-vision-model, media-processor]}
    basis: The CVE record names Cohere2 Vision's processor and image requests.
    note: Its CVE record scores it 7.5.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-9g3c-x747-c6wr
      - https://www.cve.org/CVERecord?id=CVE-2026-126397

  - id: GHSA-mm38-5g96-7j6x
    aliases: [CVE-2026-116177]
    title: Nemotron-VL turns off Pillow's guard against decompression bombs
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.10.2, fixed: 0.25.0}]
    active: {all: [nemotron-vl-model, {any: [image-decoding, unchecked-media]}]}
    basis: >-
      The CVE record. Only the Nemotron-VL modules clear Image.MAX_IMAGE_PIXELS, from 0.10.2 to
      0.24.0; none does in 0.25.0.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-mm38-5g96-7j6x
      - https://www.cve.org/CVERecord?id=CVE-2026-116177

  - id: GHSA-8jr5-v98p-w75m
    aliases: [CVE-2026-12491]
    title: EXIF rotation and PNG transparency make the model see another image than people do
    severity: medium
    score: 4.8
    impact: integrity
    published: 2026-06-17
    affected: [{introduced: 0.11.0, fixed: 0.24.0}]
    active: image-decoding
    basis: The CVE record places the flaw in the conversion of a request's images.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-8jr5-v98p-w75m
      - https://www.cve.org/CVERecord?id=CVE-2026-12491

  - id: GHSA-hgg8-fqqc-vfmw
    aliases: [CVE-2026-54236]
    title: Errors of the Anthropic and realtime routes show heap addresses
    severity: medium
    impact: information leak
    published: 2026-06-11
    affected: [{fixed: 0.24.0}]
    active: {any: [image-decoding, audio-model]}
    reachable: http-api
    basis: >-
      The address is in a media decoder's error. 0.24.0 adds sanitize_message to
      entrypoints/anthropic and speech_to_text/realtime, which 0.23.0 lacks.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-hgg8-fqqc-vfmw
      - https://www.cve.org/CVERecord?id=CVE-2026-54236

  - id: GHSA-4r2x-xpjr-7cvv
    aliases: [CVE-2026-22778]
    title: An invalid image leaks a heap address, the first step to code execution by video
    severity: critical
    score: 9.8
    impact: code execution
    published: 2026-02-02
    affected: [{introduced: 0.8.3, fixed: 0.14.1}]
    active: {any: [image-decoding, unchecked-media]}
    basis: The CVE record has the leak in Pillow's error for a request's image.
    note: >-
      The leak needs only images. Code execution also needs the video decoder, so a model that takes
      no video is reported to give the leak alone.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-4r2x-xpjr-7cvv
      - https://www.cve.org/CVERecord?id=CVE-2026-22778
      - https://github.com/vllm-project/vllm/pull/31987
      - https://github.com/vllm-project/vllm/pull/32319

  - id: GHSA-grg2-63fw-f2qr
    aliases: [CVE-2026-22773]
    title: A one-pixel image stops the engine of Idefics3 models
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-01-09
    affected: [{introduced: 0.6.4, fixed: 0.12.0}]
    active: {all: [idefics3-model, image-input]}
    basis: The CVE record names the Idefics3 implementation and an image request.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-grg2-63fw-f2qr
      - https://www.cve.org/CVERecord?id=CVE-2026-22773
