# Which media a server accepts, and the caches and processors behind them.
product: vllm
features:
  multimodal-flag:
    when:
      any:
        - flag: limit-mm-per-prompt
        - flag: language-model-only
        - flag: enable-mm-embeds
        - flag: media-io-kwargs
        - flag: allowed-local-media-path
        - flag: allowed-media-domains
        - flag: mm-processor-kwargs
        - flag: mm-processor-cache-gb
        - flag: mm-processor-cache-type
        - flag: mm-processor-device
        - flag: mm-shm-cache-max-object-size-mb
        - flag: mm-shm-cache-buffer-name
        - flag: mm-cache-preprocessor
        - flag: disable-mm-preprocessor-cache
        - flag: disable-chunked-mm-input
        - flag: mm-hasher-algorithm
        - flag: mm-encoder-only
        - flag: mm-encoder-tp-mode
        - flag: mm-encoder-attn-backend
        - flag: mm-encoder-attn-dtype
        - flag: mm-tensor-ipc
        - flag: mm-ipc-gpu-memory-gb
        - flag: mm-device-do-normalize
        - flag: interleave-mm-strings
        - flag: skip-mm-profiling
        - flag: default-mm-loras
        - flag: video-pruning-rate
        - flag: video-pruning-method
    if_true: a multimodal flag is set
    if_false: no multimodal flag is set
    basis: The flags of vllm/engine/arg_utils.py that act only on a multimodal model, to 0.35.0.

  other-model-class:
    when:
      all:
        - model: known
        - modality: any
        - any: [{flag: hf-overrides.architectures}, {flag: model-impl, is: [transformers]}]
        - unknown: the media of the model class that the launch selects
          settle: turn unused media off with --limit-mm-per-prompt
    if_true: the launch selects a model class that takes more media
    if_false: the model's config.json decides its class
    basis: >-
      --hf-overrides replaces the architecture of config.json, and --model-impl transformers
      replaces vLLM's own class with a generic one that has its own list of media. Neither
      can give an encoder to a text model.

  multimodal-model:
    when:
      any:
        - modality: any
        - all: [{not: {model: known}}, multimodal-flag]
    if_true: the model is multimodal
    if_false: the model takes only text
    basis: A multimodal flag implies a multimodal model, unless the model's config says otherwise.

  audio-model:
    when:
      any:
        - modality: audio
        - all:
            - not: {model: known}
            - {flag: limit-mm-per-prompt, contains: [audio]}
            - not: audio-off
        - other-model-class
    if_true: the model takes audio
    if_false: the model takes no audio
    basis: >-
      The speech-to-text routes read and decode an upload before any limit on media is checked
      (speech_to_text/base/serving.py), so only the model decides. Every audio model counts.

  vision-chunks:
    when:
      any:
        - all: [{model: known}, {config: use_unified_vision_chunk}]
        - all:
            - not: {model: known}
            - any:
                - {flag: model, contains: [kimi]}
                - {flag: limit-mm-per-prompt, contains: [vision_chunk]}
    if_true: images and videos count as vision chunks
    if_false: images and videos have limits of their own
    basis: >-
      From 0.16.0, chat_utils.py checks Kimi-K2.5's images and videos against the limit named
      vision_chunk, and ignores the limits named image and video.

  # A limit is `image=0` in old releases, JSON from 0.8.5, and may be an object from 0.11.1.
  # The test for the quoted name keeps the old form from being read as an object.
  images-off:
    when:
      any:
        - flag: language-model-only
        - all: [vision-chunks, vision-chunks-off]
        - all:
            - not: vision-chunks
            - since: 0.6.0
            - any:
                - {flag: limit-mm-per-prompt, contains: [image=0]}
                - all:
                    - since: 0.8.5
                    - {flag: limit-mm-per-prompt, contains: ['"image"']}
                    - any:
                        - {flag: limit-mm-per-prompt.image, is: [0]}
                        - {flag: limit-mm-per-prompt.image, contains: ['"count": 0']}
    if_true: images are turned off
    if_false: images are not turned off
    basis: >-
      From 0.6.0, chat_utils.py checks a part against its limit before it awaits the download
      and the decoder. --language-model-only (0.17.0) sets every limit to 0.

  video-off:
    when:
      any:
        - flag: language-model-only
        - all: [vision-chunks, vision-chunks-off]
        - all:
            - not: vision-chunks
            - any:
                - {flag: limit-mm-per-prompt, contains: [video=0]}
                - all:
                    - since: 0.8.5
                    - {flag: limit-mm-per-prompt, contains: ['"video"']}
                    - any:
                        - {flag: limit-mm-per-prompt.video, is: [0]}
                        - {flag: limit-mm-per-prompt.video, contains: ['"count": 0']}
    if_true: video is turned off
    if_false: video is not turned off
    basis: As for images-off.

  audio-off:
    when:
      any:
        - flag: language-model-only
        - all: [{since: 0.6.0}, {flag: limit-mm-per-prompt, contains: [audio=0]}]
        - all:
            - since: 0.8.5
            - {flag: limit-mm-per-prompt, contains: ['"audio"']}
            - any:
                - {flag: limit-mm-per-prompt.audio, is: [0]}
                - {flag: limit-mm-per-prompt.audio, contains: ['"count": 0']}
    if_true: audio is turned off
    if_false: audio is not turned off
    basis: As for images-off. The sound track of a video counts as audio too.

  vision-chunks-off:
    when: {flag: limit-mm-per-prompt, contains: ['"vision_chunk": 0']}
    if_true: vision chunks are turned off
    if_false: vision chunks are not turned off
    basis: As for images-off.

  image-input:
    when:
      all:
        - not: images-off
        - any:
            - modality: image
            - all: [{not: {model: known}}, {flag: limit-mm-per-prompt, contains: [image]}]
            - all: [{before: 0.8.4}, {architecture: ["ChatGLM*", QWenLMHeadModel]}]
            - other-model-class
    if_true: images are accepted
    if_false: images are not accepted
    basis: >-
      In chat, chat_utils.py refuses a medium that the model does not take before it is fetched.
      Before 0.8.4 it goes by model type, so text-only ChatGLM and Qwen pass for vision variants.
    remedies:
      - set_flags: {limit-mm-per-prompt: '{"image": 0}'}
        effect: requests with images are refused

  video-input:
    when:
      all:
        - since: 0.6.4
        - not: video-off
        - any:
            - modality: video
            - all: [{not: {model: known}}, {flag: limit-mm-per-prompt, contains: [video]}]
            - other-model-class
    if_true: video is accepted
    if_false: video is not accepted
    basis: chat_utils.py has video parts from 0.6.4, and checks them as it does images.
    remedies:
      - set_flags: {limit-mm-per-prompt: '{"video": 0}'}
        effect: requests with video are refused

  audio-input:
    when: {all: [audio-model, {not: audio-off}]}
    if_true: audio is accepted in chat
    if_false: audio is not accepted in chat
    basis: chat_utils.py checks audio parts as it does images.
    remedies:
      - set_flags: {limit-mm-per-prompt: '{"audio": 0}'}
        effect: requests with audio are refused

  image-decoding:
    when: {any: [image-input, video-input]}
    if_true: images or video frames are accepted
    if_false: neither images nor video are accepted
    basis: >-
      VideoMediaIO.load_base64 hands each frame of a video/jpeg URL to the image decoder, so a
      limit of 0 images leaves that decoder open on a model that takes video.
    remedies:
      - set_flags: {limit-mm-per-prompt: '{"image": 0, "video": 0}'}
        effect: requests with images or video are refused

  unchecked-media:
    when:
      all:
        - pooling-server
        - any: [{since: 0.17.0}, {all: [{since: 0.10.0}, multimodal-model]}]
    if_true: the embedding and scoring routes decode media before they check the model or a limit
    if_false: no embedding or scoring route is known to decode media
    basis: >-
      These routes use the synchronous MultiModalContentParser, which fetches and decodes a part
      before the tracker can refuse it (0.31.0, 0.32.0). Scoring uses it for multimodal models from
      0.10.0; /classify for any model from 0.17.0, and /v1/embeddings from 0.18.0.

  media-input:
    when:
      any:
        - image-input
        - video-input
        - audio-input
        - all: [multimodal-model, {not: {any: [images-off, video-off, audio-off]}}]
    if_true: media input is accepted
    if_false: no media input is accepted
    basis: A multimodal model takes some medium, even where it is not known which.
    remedies:
      - set_flags: {limit-mm-per-prompt: '{"image": 0, "video": 0, "audio": 0}'}
        effect: the model serves text only

  media-embeds:
    when:
      any:
        - all: [{flag: enable-mm-embeds}, multimodal-model]
        - all: [{before: 0.11.1}, media-input]
    if_true: media embeddings are accepted
    if_false: media embeddings are not accepted
    basis: >-
      --enable-mm-embeds first ships in 0.11.1; before it nothing turns them off but the limits.
      With the flag, tensors are loaded even where the limit is 0.
    remedies:
      - {drop_flags: [enable-mm-embeds], effect: requests with media embeddings are refused}

  prompt-embeds:
    when:
      any:
        - flag: enable-prompt-embeds
        - all: [{since: 0.10.2}, {before: 0.11.1}]
    if_true: prompt embeddings are accepted
    if_false: prompt embeddings are not accepted
    basis: >-
      vllm/entrypoints/renderer.py (0.10.2) loads a request's tensors whatever the launch, and
      first asks for --enable-prompt-embeds in 0.11.1.
    remedies:
      - {drop_flags: [enable-prompt-embeds], effect: requests with prompt embeddings are refused}

  media-processor:
    when: {any: [media-input, media-embeds]}
    if_true: requests reach the multimodal processor
    if_false: no request reaches a multimodal processor
    basis: >-
      inputs/preprocess.py and renderers/base.py call the processor only for a prompt with media
      or their embeddings. With every limit at 0 and no embeddings, vLLM builds no media caches.

  processor-cache:
    when:
      all:
        - media-processor
        - any: [{before: 0.10.1}, {flag: mm-processor-cache-gb, above: 0, default: 4}]
        - any: [{since: 0.13.0}, {not: {flag: disable-mm-preprocessor-cache}}]
        - any: [{since: 0.6.6}, {flag: mm-cache-preprocessor}]
    if_true: the multimodal processor cache is on
    if_false: the multimodal processor cache is not in use
    basis: >-
      On by default from 0.6.6. --disable-mm-preprocessor-cache (to 0.12.0) or a size of 0 (from
      0.10.1) turns it off: _get_cache_type in vllm/multimodal.
    remedies:
      - {set_flags: {mm-processor-cache-gb: 0}, effect: repeated media are processed again}
      - set_flags: {disable-mm-preprocessor-cache: true}
        effect: repeated media are processed again

  shared-memory-cache:
    when: {all: [{flag: mm-processor-cache-type, is: [shm]}, processor-cache]}
    if_true: the shared-memory cache is on (--mm-processor-cache-type shm)
    if_false: the shared-memory cache is not in use
    basis: _get_cache_type in vllm/multimodal; the default type is lru. The flag dates from 0.11.0.
    remedies:
      - drop_flags: [mm-processor-cache-type, mm-shm-cache-max-object-size-mb]
        effect: each process keeps its own copy of the media cache

  client-media-ids:
    when: {all: [media-processor, {any: [processor-cache, prefix-caching, {since: 0.30.0}]}]}
    if_true: media are cached under ids that callers choose
    if_false: no media are cached under callers' ids
    basis: >-
      A request's uuid also keys the encoder cache. From 0.10.2 to 0.29.0 it is replaced when both
      the processor cache and prefix caching are off. _process_mm_uuids of 0.30.0 keeps it even so.
    remedies:
      - set_flags: {mm-processor-cache-gb: 0, enable-prefix-caching: false}
        effect: repeated media and prompt prefixes are computed again
