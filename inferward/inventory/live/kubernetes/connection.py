"""The official client's connection for a context, made only once the offline rule allows it."""

import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies

import urllib3
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject, should_bypass_proxies
from kubernetes.config import ConfigException, load_kube_config_from_dict
from urllib3.util import Url, parse_url

from inferward import net
from inferward.domain.errors import BadInputError
from inferward.inventory.definitions.documents import items, switch, table, text
from inferward.inventory.live.kubernetes.exec_plugin import plugin_credentials
from inferward.inventory.live.kubernetes.kubeconfig import Context
from inferward.settings import Settings

PARALLEL_REQUESTS = 8
_UNCHECKED = "insecure-skip-tls-verify"


@dataclass(frozen=True)
class Connection:
    server: str = field(repr=False)
    #: The server's host and port, and the way there.
    place: str
    pool: urllib3.PoolManager
    headers: urllib3.HTTPHeaderDict = field(repr=False)
    verified: bool


def connect(context: Context, settings: Settings) -> Connection:
    url = _parsed(str(context.cluster["server"]), "https", "server")._replace(auth=None)
    server, place, secure = url.url, str(url.netloc), url.scheme == "https"
    net.check_offline_rule(settings, server)
    proxy = _proxy(context, url, settings)
    with closing(net.Client(settings)) as client:
        if not (secure or client.allows_plain_http(server)):
            raise BadInputError(
                f"{place} would be contacted without TLS; "
                "if that is meant, name it in INFERWARD_PLAIN_HTTP_HOSTS"
            )
    # Like kubectl, send no credentials without TLS.
    user = _user(context) if secure else {}
    # The client would take the text "false" for true.
    cluster = {
        **context.cluster,
        "server": server,
        _UNCHECKED: switch(context.cluster, _UNCHECKED) is True,
    }
    configuration = _configuration(context, cluster, user)
    _use_proxy(configuration, proxy)
    tls = _tls(context, configuration, settings)
    configuration.ssl_ca_cert = configuration.cert_file = configuration.key_file = None
    configuration.connection_pool_maxsize = PARALLEL_REQUESTS
    pool = RESTClientObject(configuration).pool_manager
    pool.connection_pool_kw["ssl_context"] = tls
    return Connection(
        configuration.host,
        f"{place} through the proxy" if proxy else place,
        pool,
        _headers(configuration, user),
        bool(configuration.verify_ssl),
    )


def _parsed(address: str, scheme: str, role: str) -> Url:
    """As the library that will connect reads it, so that the rule is held to the same host."""
    with suppress(ValueError):
        if (url := parse_url(address if "://" in address else f"{scheme}://{address}")).host:
            return url
    raise BadInputError(f"the address of the context's {role} is not a valid URL; mend it")


def _user(context: Context) -> dict[str, Any]:
    """With plain credentials in the place of whatever the client would run or renew."""
    user = dict(context.user)
    if provider := table(user.pop("auth-provider", None)):
        # A renewal would spend the refresh token, and the kubeconfig is never written.
        user["token"] = table(provider.get("config")).get("id-token")
        if provider.get("name") != "oidc" or not user["token"]:
            raise BadInputError(
                "the context's auth-provider has no OIDC token; run kubectl once to get one, "
                "or change to an exec plugin"
            )
    if file := user.pop("tokenFile", None):
        try:
            user["token"] = Path(file).read_text(errors="replace").strip()
        except OSError as error:
            raise BadInputError(f"cannot read the token in {file}: {error.strerror}") from None
    has_own = user.keys() & {"token", "username", "client-certificate", "client-certificate-data"}
    if user.pop("exec", None) and not has_own:
        user |= plugin_credentials(context)
    return user


def _configuration(context: Context, cluster: dict[str, Any], user: dict[str, Any]) -> Any:
    document = {
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user}],
    }
    configuration = Configuration()
    try:
        load_kube_config_from_dict(document, "it", configuration, persist_config=False)  # type: ignore[no-untyped-call]
    except ConfigException as error:
        raise BadInputError(f"{context.source}: {error}") from None
    except OSError as error:
        raise BadInputError(
            f"cannot write the context's certificates to a temporary file: {error.strerror}; "
            "name a writable folder in TMPDIR"
        ) from None
    except (ValueError, TypeError):
        raise BadInputError(
            f"the context's certificates or credentials in {context.source} are malformed"
        ) from None
    return configuration


def _tls(context: Context, configuration: Any, settings: Settings) -> ssl.SSLContext:
    try:
        tls = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
        if settings.ca_file and not configuration.ssl_ca_cert:
            tls.load_verify_locations(settings.ca_file)
        if configuration.cert_file:
            tls.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except OSError:
        raise BadInputError(
            f"a certificate or key from {context.source} is unreadable, or not in PEM form; mend it"
        ) from None
    # From 3.13 on, Python refuses the CAs of older clusters, which kubectl takes.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not configuration.verify_ssl:
        tls.check_hostname = False
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    return tls


def _proxy(context: Context, server: Url, settings: Settings) -> Url | None:
    address, proxies = text(context.cluster, "proxy-url"), getproxies()
    is_local = net.is_loopback(str(server.host).strip("[]"))
    if not (address or is_local or should_bypass_proxies(server.url, proxies.get("no", ""))):
        address = proxies.get(str(server.scheme))
    if not address:
        return None
    proxy = _parsed(address, "http", "proxy")
    if proxy.scheme not in ("socks5", "socks5h"):
        net.check_offline_rule(settings, proxy.url)
        return proxy
    net.check_offline_rule(settings, f"http://{proxy.netloc}")
    if not find_spec("socks"):
        raise BadInputError("the context's proxy is a SOCKS proxy; run `pip install pysocks`")
    # kubectl lets the proxy resolve the server's name.
    return proxy._replace(scheme="socks5h")


def _use_proxy(configuration: Any, proxy: Url | None) -> None:
    configuration.proxy, configuration.no_proxy = proxy and proxy.url, ""
    if proxy and proxy.auth and proxy.scheme != "socks5h":
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth))


def _headers(configuration: Any, user: dict[str, Any]) -> urllib3.HTTPHeaderDict:
    headers = urllib3.HTTPHeaderDict({"User-Agent": "inferward", "Accept-Encoding": "gzip"})
    for setting in configuration.auth_settings().values():
        headers["Authorization"] = setting["value"].strip()
    for key, name in (("as", "Impersonate-User"), ("as-uid", "Impersonate-Uid")):
        if key in user:
            headers[name] = str(user[key])
    for group in items(user.get("as-groups")):
        headers.add("Impersonate-Group", str(group))
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise BadInputError("the context's credentials hold characters that HTTP forbids")
    return headers
