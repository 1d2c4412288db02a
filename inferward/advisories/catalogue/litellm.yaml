product: litellm
features:
  proxy:
    when: {program: [litellm]}
    if_true: the LiteLLM proxy is running
    if_false: LiteLLM is installed only as a library
    basis: The routes and their authentication are in litellm/proxy, which only the proxy runs.

  session-tokens:
    when:
      any:
        - since: 1.91.0
        - all: [{env: EXPERIMENTAL_UI_LOGIN}, {not: {env: EXPERIMENTAL_UI_LOGIN, is: [false]}}]
        - all:
            - any: [{flag: config}, {env: CONFIG_FILE_PATH}, {env: WORKER_CONFIG}]
            - not: {env: EXPERIMENTAL_UI_LOGIN}
            - unknown: whether the proxy's configuration sets EXPERIMENTAL_UI_LOGIN
              settle: check its environment_variables, and give the value with --env
    if_true: the proxy accepts encrypted session tokens
    if_false: EXPERIMENTAL_UI_LOGIN is off
    basis: >-
      In 1.90.0, proxy/auth/user_api_key_auth.py decrypts them only with the variable, which the
      configuration's environment_variables can set too. From 1.91.0 they are on by default.
    remedies:
      - {drop_env: [EXPERIMENTAL_UI_LOGIN], effect: the experimental login is off}

advisories:
  - id: GHSA-7hp6-4w63-5g45
    aliases: [CVE-2026-114612]
    title: An internal user can forge an administrator's session token
    severity: critical
    score: 9.9
    impact: admin takeover, code execution
    published: 2026-10-22
    affected: [
      {introduced: 1.87.0, fixed: 1.100.4}, {introduced: 1.101.0, fixed: 1.101.3},
      {introduced: 1.102.0, fixed: 1.102.2}, {introduced: 1.103.0, fixed: 1.103.1},
      {introduced: 1.104.0rc1, fixed: 1.104.0rc2},
    ]
    active: {all: [proxy, session-tokens]}
    basis: The record describes the proxy, and requires EXPERIMENTAL_UI_LOGIN from 1.87.0 to 1.90.x.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-114612

  - id: GHSA-4xpc-pv4p-pm3w
    aliases: [CVE-2026-49468]
    title: A crafted Host header bypasses the proxy's authentication
    severity: critical
    score: 9.5
    impact: authentication bypass
    published: 2026-06-22
    affected: [{fixed: 1.84.0}]
    active: proxy
    basis: >-
      The record describes a bypass of authentication on incoming requests, which only the proxy
      takes.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-49468

  - id: GHSA-r75f-5x8p-qvmc
    aliases: [CVE-2026-42208]
    title: The Authorization header is pasted into an SQL query
    severity: critical
    score: 9.3
    impact: SQL injection
    published: 2026-05-08
    kev: 2026-05-08
    affected: [{introduced: 1.81.16, fixed: 1.83.7}]
    active: proxy
    basis: The record places the flaw in the proxy's check of API keys.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-42208

  - id: GHSA-v4p8-mg3p-g94g
    aliases: [CVE-2026-42271]
    title: Any key holder can run commands through the MCP test routes
    severity: high
    score: 8.7
    impact: code execution
    published: 2026-05-08
    kev: 2026-06-08
    affected: [{introduced: 1.74.2, fixed: 1.83.7}]
    active: proxy
    basis: The record names two of the proxy's routes.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-42271

  - id: PYSEC-2026-2
    title: Two releases carry malware that steals credentials
    impact: credential theft
    malicious: true
    affected: [{introduced: 1.82.7, fixed: 1.83.0}]
    note: >-
      The releases are 1.82.7 and 1.82.8, and 1.83.0 is the next. Wherever one ran, rotate every
      credential in reach and look for a service or pod that it left behind.
    provenance: primary
    sources: https://osv.dev/vulnerability/PYSEC-2026-2

releases: [
  1.74.2, 1.74.3, 1.74.3.post1, 1.74.4, 1.74.6, 1.74.7, 1.74.7.post1, 1.74.7.post2, 1.74.8, 1.74.9,
  1.74.9.post1, 1.74.9.post2, 1.74.12, 1.74.14, 1.74.15, 1.74.15.post1, 1.74.15.post2, 1.75.0,
  1.75.2, 1.75.3, 1.75.4, 1.75.5.post1, 1.75.5.post2, 1.75.6, 1.75.7, 1.75.8, 1.75.9, 1.76.0,
  1.76.1, 1.76.2, 1.76.3, 1.77.0, 1.77.1, 1.77.2.post1, 1.77.3, 1.77.4, 1.77.5, 1.77.7, 1.78.0,
  1.78.2, 1.78.3, 1.78.4, 1.78.5, 1.78.6, 1.78.7, 1.79.0, 1.79.1, 1.79.2, 1.79.3, 1.80.0, 1.80.5,
  1.80.6, 1.80.7, 1.80.8, 1.80.9, 1.80.10, 1.80.11, 1.80.12, 1.80.13, 1.80.15, 1.80.16, 1.80.17,
  1.81.0, 1.81.1, 1.81.3, 1.81.4, 1.81.5, 1.81.6, 1.81.7, 1.81.8, 1.81.9, 1.81.10, 1.81.11, 1.81.12,
  1.81.13, 1.81.14, 1.81.15, 1.81.16, 1.82.0, 1.82.1, 1.82.2, 1.82.3, 1.82.4, 1.82.5, 1.82.6,
  1.83.0, 1.83.1, 1.83.2, 1.83.3, 1.83.4, 1.83.5, 1.83.6, 1.83.7, 1.83.8, 1.83.9, 1.83.10, 1.83.11,
  1.83.12, 1.83.13, 1.83.14, 1.84.0, 1.84.1, 1.84.2, 1.84.3, 1.84.4, 1.84.5, 1.84.6, 1.84.7, 1.84.8,
  1.84.9, 1.84.10, 1.85.0, 1.85.1, 1.85.2, 1.85.3, 1.85.4, 1.85.5, 1.85.6, 1.85.7, 1.86.0, 1.86.1,
  1.86.2, 1.86.3, 1.86.4, 1.86.5, 1.86.6, 1.86.7, 1.87.0, 1.87.1, 1.87.2, 1.87.3, 1.87.4, 1.87.5,
  1.88.0, 1.88.1, 1.88.2, 1.88.3, 1.88.4, 1.88.5, 1.88.6, 1.89.0, 1.89.1, 1.89.2, 1.89.3, 1.89.4,
  1.89.5, 1.89.6, 1.89.7, 1.90.0, 1.90.1, 1.90.2, 1.90.3, 1.90.4, 1.90.5, 1.90.6, 1.90.7, 1.91.0,
  1.91.1, 1.91.2, 1.91.3, 1.91.4, 1.91.5, 1.92.0, 1.92.1, 1.92.2, 1.93.0, 1.93.1, 1.93.2, 1.94.0,
  1.94.1, 1.94.2, 1.94.3, 1.95.0, 1.95.1, 1.96.0, 1.96.2, 1.97.0, 1.98.0, 1.98.1, 1.99.0, 1.99.2,
  1.99.3, 1.99.4, 1.100.0, 1.100.1, 1.100.2, 1.100.3, 1.100.4, 1.100.5, 1.101.0, 1.101.1, 1.101.2,
  1.101.3, 1.101.4, 1.101.5, 1.101.6, 1.102.0, 1.102.1, 1.102.2, 1.102.3, 1.102.4, 1.103.0, 1.103.1,
  1.103.2, 1.103.3, 1.103.4, 1.103.5, 1.103.6, 1.103.7, 1.103.8, 1.103.9, 1.103.10, 1.103.11,
  1.104.0, 1.104.1, 1.104.2, 1.104.3, 1.104.4, 1.104.5, 1.104.6, 1.104.7, 1.104.8, 1.104.9, 1.105.0,
  1.105.1, 1.105.2, 1.105.3, 1.105.4, 1.105.5, 1.105.6, 1.105.7, 1.106.0, 1.106.1, 1.106.2, 1.106.3,
  1.106.4, 1.106.5, 1.106.6, 1.106.7, 1.106.8, 1.106.9, 1.106.10, 1.106.11, 1.106.12, 1.108.0,
  1.108.1, 1.108.2, 1.108.3, 1.108.4, 1.108.5, 1.108.6, 1.108.7, 1.108.8, 1.108.9, 1.108.10,
  1.108.11, 1.108.12, 1.108.13, 1.108.14, 1.108.19, 1.108.22, 1.109.0, 1.109.1, 1.109.2, 1.109.3,
  1.109.5, 1.110.0, 1.110.1, 1.110.2, 1.110.4, 1.111.0, 1.111.1, 1.112.0, 1.112.1, 1.112.2, 1.113.5,
  1.114.1, 1.114.2,
]
