# One entry per bulletin of NVIDIA's, rated by its worst CVE. The toolkit's third number is its
# update (12.6.1), but the runtime's is a build (12.6.68), so a fix in an update has two ranges.
product: cuda
features:
  developer-tools:
    when:
      not:
        program: [llama-server, llama-rpc, llama-cpp-python, ollama, sglang, tgi, triton, litellm,
          vllm-serve, vllm-render, vllm-rs, vllm-grpc, vllm-demo, vllm-batch]
    if_true: the launch runs a developer tool
    if_false: the launch runs a server, which does not use these developer tools
    basis: No inference server starts Nsight's installer, recipes or monitor.

advisories:
  - id: NVIDIA-5755
    aliases: [CVE-2025-33228, CVE-2025-33229, CVE-2025-33230, CVE-2025-33231]
    title: Command injection and unsafe search paths in the Nsight developer tools
    severity: high
    score: 7.3
    impact: code execution, locally
    published: 2026-01-20
    affected: [{fixed: 13.1}]
    active: developer-tools
    basis: >-
      The bulletin names Nsight Systems' installer, its gfx_hotspot recipe and its Windows loader,
      and Nsight Visual Studio.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5755/5755.md

  - id: NVIDIA-5661
    aliases: [
      CVE-2025-23248, CVE-2025-23255, CVE-2025-23271, CVE-2025-23272, CVE-2025-23273,
      CVE-2025-23274, CVE-2025-23275, CVE-2025-23308, CVE-2025-23338, CVE-2025-23339,
      CVE-2025-23340, CVE-2025-23346,
    ]
    title: Memory errors in nvJPEG, and in the developer tools cuobjdump and nvdisasm
    severity: medium
    score: 5.7
    impact: denial of service, information leak, code execution, locally
    published: 2025-09-23
    affected: [{fixed: 13.0}]
    note: >-
      The four flaws in nvJPEG matter only where it handles untrusted images. One of them was fixed
      in 12.9 Update 1.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5661/5661.md

  - id: NVIDIA-5643
    aliases: [CVE-2025-23247]
    title: A crafted file overflows a buffer in the developer tool cuobjdump
    severity: medium
    score: 4.4
    impact: code execution, locally
    published: 2025-05-27
    affected: [{fixed: 12.9}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5643/5643.md

  - id: NVIDIA-5594
    aliases: [
      CVE-2024-53870, CVE-2024-53871, CVE-2024-53872, CVE-2024-53873, CVE-2024-53874,
      CVE-2024-53875, CVE-2024-53876, CVE-2024-53877, CVE-2024-53878, CVE-2024-53879,
    ]
    title: Crafted files crash the developer tools cuobjdump and nvdisasm (ten flaws)
    severity: low
    score: 3.3
    impact: denial of service, locally
    published: 2025-02-18
    affected: [{fixed: 12.8}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5594/5594.md

  - id: NVIDIA-5577
    aliases: [CVE-2024-0123, CVE-2024-0124, CVE-2024-0125]
    title: Crafted files crash the developer tool nvdisasm (three flaws)
    severity: low
    score: 3.3
    impact: denial of service, locally
    published: 2024-10-02
    affected: [{fixed: 12.6.2}, {introduced: 12.6.37, fixed: 12.6.77}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5577/5577.md

  - id: NVIDIA-5564
    aliases: [CVE-2024-0109, CVE-2024-0110, CVE-2024-0111]
    title: Crafted files corrupt memory in the developer tool cuobjdump (three flaws)
    severity: medium
    score: 4.4
    impact: denial of service, code execution, locally
    published: 2024-08-29
    affected: [{fixed: 12.6.1}, {introduced: 12.6.37, fixed: 12.6.68}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5564/5564.md

  - id: NVIDIA-5548
    aliases: [CVE-2024-0102]
    title: A crafted file makes the developer tool nvdisasm read out of bounds
    severity: low
    score: 3.3
    impact: denial of service, locally
    published: 2024-07-11
    affected: [{fixed: 12.6}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5548/5548.md

  - id: NVIDIA-5517
    aliases: [CVE-2024-0072, CVE-2024-0076]
    title: Crafted files crash the developer tools cuobjdump and nvdisasm (two flaws)
    severity: low
    score: 3.3
    impact: denial of service, locally
    published: 2024-04-03
    affected: [{fixed: 12.4.1}, {introduced: 12.4.99, fixed: 12.4.127}]
    note: >-
      The bulletin's other two flaws are in nvJPEG2000 and nvTIFF, which have versions of their own.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5517/5517.md

  - id: NVIDIA-5469
    aliases: [CVE-2023-25523]
    title: A crafted file makes the developer tool nvdisasm follow a null pointer
    severity: low
    score: 3.3
    impact: denial of service, locally
    published: 2023-06-29
    affected: [{fixed: 12.2}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2023/5469/5469.md

  - id: NVIDIA-5456
    aliases: [CVE-2023-25510, CVE-2023-25511, CVE-2023-25512, CVE-2023-25513, CVE-2023-25514]
    title: Crafted files cause memory errors in the developer tool cuobjdump (five flaws)
    severity: medium
    score: 5.3
    impact: denial of service, code execution, locally
    published: 2023-04-21
    affected: [{fixed: 12.1.1}, {introduced: 12.1.55, fixed: 12.1.105}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2023/5456/5456.md

  - id: NVIDIA-5446
    aliases: [CVE-2023-0193, CVE-2023-0196]
    title: Crafted files cause memory errors in the developer tool cuobjdump (two flaws)
    severity: medium
    score: 4.4
    impact: denial of service, information leak, locally
    published: 2023-03-01
    affected: [{fixed: 12.1}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2023/5446/5446.md

  - id: NVIDIA-5373
    aliases: [CVE-2022-34667]
    title: A crafted file overflows the stack of the developer tool cuobjdump
    severity: medium
    score: 4.4
    impact: denial of service, locally
    published: 2022-10-05
    affected: [{fixed: 11.8}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2022/5373/5373.md

  - id: NVIDIA-5334
    aliases: [CVE-2022-21821]
    title: A crafted file overflows an integer in the developer tool cuobjdump
    severity: high
    score: 7.8
    impact: code execution, locally
    published: 2022-03-28
    affected: [{fixed: 11.6.2}]
    uncertain: [{introduced: 11.6.3, fixed: 11.7}]
    note: A runtime of 11.6 is not matched to its update.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2022/5334/5334.md
