"""Node-RED's flows, for the tasks: `reset` or `state`."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data"))
SIGN_IN = {
    "client_id": "node-red-admin",
    "grant_type": "password",
    "scope": "*",
    "username": "mira",
    "password": "quince-ladder-58",
}


def post(path: str, body: object, **headers: str) -> Any:
    url = f"http://127.0.0.1:{(FOLDER / 'port').read_text().strip()}{path}"
    request = Request(url, json.dumps(body).encode(), headers | {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.loads(response.read() or "null")


def reset() -> None:
    """Deploys the first flows again. A running Node-RED would not notice a change to its file."""
    answer = post("/auth/token", SIGN_IN)
    flows = json.loads(Path(__file__).with_name("flows.json").read_text())
    post("/flows", flows, Authorization=f"Bearer {answer['access_token']}")


if __name__ == "__main__":
    match sys.argv[1]:
        case "reset":
            reset()
        case "state":
            print(json.dumps({"nodes": json.loads((FOLDER / "flows.json").read_text())}))
