# The API key, and what a web page or a stranger can send before it is checked.
product: vllm
features:
  api-key:
    when: {any: [{flag: api-key}, {env: VLLM_API_KEY}]}
    if_true: the server relies on its built-in API key
    if_false: no API key is set, so there is no key check to defeat
    basis: api_server.py installs the check for --api-key or VLLM_API_KEY, from 0.3.0.

  any-origin:
    when: {flag: allowed-origins, contains: ["*"], default: "*"}
    if_true: pages from any origin may call the server
    if_false: cross-origin calls are limited (--allowed-origins)
    basis: >-
      cli_args.py defaults --allowed-origins to a wildcard through 0.31.0. This does not hold from
      0.32.0, where the default is empty.
    remedies:
      - set_flags: {allowed-origins: '["<your origins>"]'}
        effect: only pages from those origins can call it from a browser

  keyless-inference:
    when: {any: [{not: api-key}, {since: 0.7.0}]}
    if_true: inference needs no key (--api-key never guards /invocations)
    if_false: inference needs the API key
    basis: >-
      /invocations ships from 0.7.0, and is outside the guarded prefixes in authenticate.py
      (0.31.0).

advisories:
  - id: GHSA-vvpg-rrww-wpmh
    aliases: [CVE-2026-115917]
    title: By default any web page can call the server through a visitor's browser
    severity: low
    score: 3.4
    impact: information leak
    published: 2026-10-20
    affected: [{fixed: 0.32.0}]
    active: any-origin
    reachable: {all: [http-api, keyless-inference]}
    basis: The CVE record requires the wildcard origin and a route that answers without a key.
    note: >-
      The record counts a server with an API key as safe. That holds for /v1, but /invocations
      generates without a key under the same CORS policy.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-vvpg-rrww-wpmh
      - https://github.com/vllm-project/vllm/pull/61009

  - id: GHSA-94f4-hr76-p5j6
    aliases: [CVE-2026-48746]
    title: A crafted Host header gets past the API key check
    severity: critical
    score: 9.1
    impact: authentication bypass
    published: 2026-06-16
    affected: [{introduced: 0.3.0, fixed: 0.22.0}]
    active: api-key
    reachable: http-api
    basis: The advisory limits it to servers that use --api-key or VLLM_API_KEY.
    note: >-
      A proxy that rejects invalid Host headers, and cannot be bypassed, stops it. None is assumed.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-94f4-hr76-p5j6
      - https://github.com/vllm-project/vllm/pull/43426

  - id: GHSA-wr9h-g72x-mwhm
    aliases: [CVE-2025-59425]
    title: The time that the key check takes gives the API key away
    severity: high
    score: 7.5
    impact: authentication bypass
    published: 2025-10-07
    affected: [{fixed: 0.11.0}]
    active: api-key
    reachable: http-api
    basis: The advisory limits it to servers that rely on the built-in key check.
    note: The CVE names 0.11.0rc2 as the fix, the GHSA 0.11.0.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-wr9h-g72x-mwhm

  - id: GHSA-rxc4-3w6r-4v47
    aliases: [CVE-2025-48956]
    title: One huge HTTP header exhausts the server's memory
    severity: high
    score: 7.5
    impact: denial of service
    published: 2025-08-20
    affected: [{introduced: 0.1.0, fixed: 0.10.1.1}]
    note: >-
      It needs no key. A proxy that limits header sizes, and cannot be bypassed, stops it. None is
      assumed.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-rxc4-3w6r-4v47
