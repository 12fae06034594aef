"""Names the install command for a feature whose packages webmcp-sdk-slim leaves out."""

from importlib.util import find_spec

_PACKAGE_OF = {"python_multipart": "python-multipart", "ruamel": "ruamel.yaml"}


def require(feature: str, *modules: str) -> None:
    missing = [_PACKAGE_OF.get(module, module) for module in modules if find_spec(module) is None]
    if missing:
        raise ImportError(f"{feature} needs more packages: run pip install {' '.join(missing)}")
