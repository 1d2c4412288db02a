# The llama.cpp inside Ollama is judged by llama.cpp's own advisories.
product: ollama
advisories:
  - id: GHSA-x8qc-fggm-mpqg
    aliases: [CVE-2026-7482, GO-2026-5748]
    title: Creating a model from a crafted GGUF file leaks the server's memory
    severity: critical
    score: 9.1
    impact: information leak
    published: 2026-05-04
    affected: [{fixed: 0.17.1}]
    note: The caller uploads the file, so admitting the served model does not help.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-7482
      - https://pkg.go.dev/vuln/GO-2026-5748

  - id: GHSA-f6mr-38g8-39rg
    aliases: [CVE-2025-63389, GO-2025-4251]
    title: Anyone who reaches the API can pull, create and delete models
    severity: critical
    score: 9.8
    impact: missing authentication
    published: 2025-12-18
    affected: [{last_affected: 0.13.5}]
    uncertain: [{introduced: 0.14.0}]
    note: >-
      The CVE ends at 0.12.3, the GHSA reportedly at 0.13.5, and the Go record has no end. No
      release is known to add authentication, so put a proxy that has it in front.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2025-63389
      - https://pkg.go.dev/vuln/GO-2025-4251

  - id: GHSA-846m-99qv-67mg
    aliases: [CVE-2024-45436, GO-2024-3104]
    title: A model's ZIP archive can be unpacked outside its folder
    severity: critical
    score: 9.1
    impact: path traversal
    published: 2024-08-29
    affected: [{fixed: 0.1.47}]
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2024-45436
      - https://pkg.go.dev/vuln/GO-2024-3104

  - id: GHSA-8hqg-whrw-pv92
    aliases: [CVE-2024-37032, GO-2024-2901]
    title: A model's digest is used as a path unchecked
    impact: path traversal
    published: 2024-05-31
    affected: [{fixed: 0.1.34}]
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2024-37032
      - https://pkg.go.dev/vuln/GO-2024-2901

  - id: GHSA-5jx5-hqx5-2vrj
    aliases: [CVE-2024-28224, GO-2024-2699]
    title: A web page can reach the whole API by DNS rebinding
    impact: authentication bypass
    published: 2024-04-08
    affected: [{fixed: 0.1.29}]
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2024-28224
      - https://pkg.go.dev/vuln/GO-2024-2699

releases: [
  0.1.29, 0.1.30, 0.1.31, 0.1.32, 0.1.33, 0.1.34, 0.1.35, 0.1.36, 0.1.37, 0.1.38, 0.1.39, 0.1.40,
  0.1.41, 0.1.42, 0.1.43, 0.1.44, 0.1.45, 0.1.46, 0.1.47, 0.1.48, 0.2.0, 0.2.1, 0.2.2, 0.2.3, 0.2.4,
  0.2.5, 0.2.6, 0.2.7, 0.2.8, 0.3.0, 0.3.1, 0.3.2, 0.3.3, 0.3.4, 0.3.5, 0.3.6, 0.3.7, 0.3.8, 0.3.9,
  0.3.10, 0.3.11, 0.3.12, 0.3.13, 0.3.14, 0.4.0, 0.4.1, 0.4.2, 0.4.3, 0.4.4, 0.4.5, 0.4.6, 0.4.7,
  0.5.0, 0.5.1, 0.5.2, 0.5.3, 0.5.4, 0.5.5, 0.5.6, 0.5.7, 0.5.8, 0.5.9, 0.5.10, 0.5.11, 0.5.12,
  0.5.13, 0.6.0, 0.6.1, 0.6.2, 0.6.3, 0.6.4, 0.6.5, 0.6.6, 0.6.7, 0.6.8, 0.7.0, 0.7.1, 0.8.0, 0.9.0,
  0.9.1, 0.9.2, 0.9.3, 0.9.4, 0.9.5, 0.9.6, 0.10.0, 0.10.1, 0.11.0, 0.11.1, 0.11.2, 0.11.3, 0.11.4,
  0.11.5, 0.11.6, 0.11.7, 0.11.8, 0.11.9, 0.11.10, 0.11.11, 0.12.0, 0.12.1, 0.12.2, 0.12.3, 0.12.4,
  0.12.5, 0.12.6, 0.12.7, 0.12.8, 0.12.9, 0.12.10, 0.12.11, 0.13.0, 0.13.1, 0.13.2, 0.13.3, 0.13.4,
  0.13.5, 0.14.0, 0.14.1, 0.14.2, 0.14.3, 0.15.0, 0.15.1, 0.15.2, 0.15.3, 0.15.4, 0.15.5, 0.15.6,
  0.16.0, 0.16.1, 0.16.2, 0.16.3, 0.17.0, 0.17.1, 0.17.2, 0.17.3, 0.17.4, 0.17.5, 0.17.6, 0.17.7,
  0.18.0, 0.18.1, 0.18.2, 0.18.3, 0.19.0, 0.20.0, 0.20.1, 0.20.2, 0.20.3, 0.20.4, 0.20.5, 0.20.6,
  0.20.7, 0.21.0, 0.21.1, 0.21.2, 0.22.0, 0.22.1, 0.23.0, 0.23.1, 0.23.2, 0.23.3, 0.23.4, 0.24.0,
  0.30.0, 0.30.1, 0.30.2, 0.30.3, 0.30.4, 0.30.5, 0.30.6, 0.30.7, 0.30.8, 0.30.9, 0.30.10, 0.30.11,
  0.31.0, 0.31.1, 0.31.2, 0.32.0, 0.32.1, 0.32.2, 0.32.3, 0.32.4, 0.32.5, 0.32.6, 0.32.7, 0.32.8,
  0.32.9, 0.32.10, 0.32.11, 0.32.12, 0.32.13, 0.32.14, 0.32.15,
]
