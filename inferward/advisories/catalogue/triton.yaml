# One entry per bulletin of NVIDIA's, rated by its worst CVE. Versions are container releases.
product: triton
advisories:
  - id: NVIDIA-5865
    aliases: [CVE-2026-47606, CVE-2026-47627, CVE-2026-47628, CVE-2026-47629, CVE-2026-47630]
    title: Path traversals, and requests that exhaust the server
    severity: critical
    score: 9.8
    impact: denial of service, code execution, information leak
    published: 2026-08-18
    affected: [{fixed: 26.06}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5865/5865.md

  - id: NVIDIA-5860
    aliases: [CVE-2026-47487]
    title: A model name given to the MLflow plugin reaches outside the repository
    severity: medium
    score: 4.4
    impact: denial of service, information leak
    published: 2026-08-04
    affected: [{fixed: 26.03}]
    note: Only the MLflow plugin is affected.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5860/5860.md

  - id: NVIDIA-5853
    aliases: [
      CVE-2026-47476, CVE-2026-47477, CVE-2026-47478, CVE-2026-47479, CVE-2026-47480,
      CVE-2026-47481, CVE-2026-47482,
    ]
    title: An authentication bypass, and six ways to crash or exhaust the server
    severity: high
    score: 7.5
    impact: denial of service, authentication bypass
    published: 2026-07-14
    affected: [{fixed: 26.05}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5853/5853.md

  - id: NVIDIA-5848
    aliases: [CVE-2026-24264, CVE-2026-24266]
    title: Highly compressed data exhausts the server, and memory is used once freed
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-06-30
    affected: [{fixed: 26.04}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5848/5848.md

  - id: NVIDIA-5828
    aliases: [
      CVE-2026-24206, CVE-2026-24207, CVE-2026-24208, CVE-2026-24209, CVE-2026-24210,
      CVE-2026-24213, CVE-2026-24214, CVE-2026-24215,
    ]
    title: Two authentication bypasses, path traversals, and overflows in the server and DALI
    severity: critical
    score: 9.8
    impact: authentication bypass, code execution, denial of service
    published: 2026-05-19
    affected: [{fixed: 26.03}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5828/5828.md

  - id: NVIDIA-5816
    aliases: [CVE-2026-24146, CVE-2026-24147, CVE-2026-24173, CVE-2026-24174, CVE-2026-24175]
    title: Malformed requests crash the server, and an uploaded configuration leaks data
    severity: high
    score: 7.5
    impact: denial of service, information leak
    published: 2026-04-07
    affected: [{fixed: 26.02}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5816/5816.md

  - id: NVIDIA-5790
    aliases: [CVE-2025-33238, CVE-2025-33254, CVE-2026-24158]
    title: Three crashes, through SageMaker routes, compressed bodies and corrupted state
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-03-24
    affected: [{fixed: 26.01}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2026/5790/5790.md

  - id: NVIDIA-5734
    aliases: [CVE-2025-33201, CVE-2025-33211]
    title: Very large payloads and unchecked quantities take the server down
    severity: high
    score: 7.5
    impact: denial of service
    published: 2025-12-02
    affected: [{fixed: 25.10}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5734/5734.md

  - id: NVIDIA-5723
    aliases: [CVE-2025-33202]
    title: A very large payload overflows the stack
    severity: high
    score: 7.5
    impact: denial of service
    published: 2025-11-11
    affected: [{fixed: 25.09}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5723/5723.md

  - id: NVIDIA-5691
    aliases: [CVE-2025-23316, CVE-2025-23328, CVE-2025-23329, CVE-2025-23336]
    title: A model name runs code in the Python backend, and three more flaws
    severity: critical
    score: 9.8
    impact: code execution, denial of service
    published: 2025-09-16
    affected: [{fixed: 25.08}]
    note: The bulletin also repeats CVE-2025-23268 of NVIDIA-5687.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5691/5691.md

  - id: NVIDIA-5687
    aliases: [
      CVE-2025-23268, CVE-2025-23310, CVE-2025-23311, CVE-2025-23317, CVE-2025-23318,
      CVE-2025-23319, CVE-2025-23320, CVE-2025-23321, CVE-2025-23322, CVE-2025-23323,
      CVE-2025-23324, CVE-2025-23325, CVE-2025-23326, CVE-2025-23327, CVE-2025-23331,
      CVE-2025-23333, CVE-2025-23334, CVE-2025-23335,
    ]
    title: Crafted requests overflow the HTTP server and the Python backend, among 18 flaws
    severity: critical
    score: 9.8
    impact: code execution, denial of service, information leak
    published: 2025-08-04
    affected: [{fixed: 25.07}]
    note: Eight of the lesser flaws were fixed earlier, in 25.05 and 25.06.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5687/5687.md

  - id: NVIDIA-5612
    aliases: [CVE-2024-53880]
    title: Loading a very large model file overflows a size
    severity: medium
    score: 4.9
    impact: denial of service
    published: 2025-02-11
    affected: [{introduced: 24.11, fixed: 24.12}]
    uncertain: [{fixed: 24.12}]
    note: The bulletin names only 24.11.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2025/5612/5612.md

  - id: NVIDIA-5565
    aliases: [CVE-2024-0116]
    title: Releasing a shared memory region in use causes a read out of bounds
    severity: medium
    score: 4.9
    impact: denial of service
    published: 2024-09-30
    affected: [{introduced: 19.11, fixed: 24.09}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5565/5565.md

  - id: NVIDIA-5546
    aliases: [CVE-2024-0095, CVE-2024-0103]
    title: Log entries can be forged, and a resource is wrongly initialised
    severity: medium
    score: 5.4
    impact: information leak, integrity
    published: 2024-05-29
    affected: [{introduced: 20.10, fixed: 24.05}]
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5546/5546.md

  - id: NVIDIA-5535
    aliases: [CVE-2024-0087, CVE-2024-0088, CVE-2024-0100]
    title: The logging, tracing and shared memory APIs reach files and memory they should not
    severity: critical
    score: 9.0
    impact: code execution, denial of service
    published: 2024-04-30
    affected: [{introduced: 20.10, fixed: 24.04}]
    note: The flaws in logging and tracing came with 22.09.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2024/5535/5535.md

  - id: NVIDIA-5509
    aliases: [CVE-2023-31036]
    title: The model load API follows relative paths out of the repository
    severity: high
    score: 7.5
    impact: code execution
    published: 2023-12-19
    affected: [{fixed: 23.11}]
    note: >-
      It needs explicit model control, which is not the default. The bulletin gives the fix as
      server version 2.40, which is container 23.11.
    provenance: primary
    sources: https://github.com/NVIDIA/product-security/blob/main/2023/5509/5509.md

releases: [
  20.10, 20.11, 20.12, 21.02, 21.03, 21.04, 21.05, 21.06, 21.07, 21.08, 21.09, 21.10, 21.11, 21.12,
  22.01, 22.02, 22.03, 22.04, 22.05, 22.06, 22.07, 22.08, 22.09, 22.10, 22.11, 22.12, 23.01, 23.02,
  23.03, 23.04, 23.05, 23.06, 23.07, 23.08, 23.09, 23.10, 23.11, 23.12, 24.01, 24.02, 24.03, 24.04,
  24.05, 24.06, 24.07, 24.08, 24.09, 24.10, 24.11, 24.12, 25.01, 25.02, 25.03, 25.04, 25.05, 25.06,
  25.07, 25.08, 25.09, 25.10, 25.11, 25.12, 26.01, 26.02, 26.03, 26.04, 26.05, 26.06, 26.07,
]
