"""A stand-in for an AWS account: S3, STS, a container's agent and an instance's metadata."""

import json
import re
import time
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl

from store.proxy import Exchange
from store.signature import authorization

ROLES = "/latest/meta-data/iam/security-credentials/"


@dataclass
class Keys:
    owner: str
    id: str
    secret: str
    token: str
    expiry: float

    def profile(self) -> str:
        return f"aws_access_key_id = {self.id}\naws_secret_access_key={self.secret}\n" + (
            f"aws_session_token = {self.token}\n" if self.token else ""
        )

    def fields(self, token: str = "SessionToken") -> dict[str, str]:
        # Not in UTC, so that a reader that drops the zone goes wrong.
        end = datetime.fromtimestamp(self.expiry, timezone(timedelta(hours=5, minutes=30)))
        keys = {"AccessKeyId": self.id, "SecretAccessKey": self.secret, token: self.token}
        return keys | {"Expiration": end.isoformat(timespec="milliseconds")}


class Refused(Exception):
    """A status, and AWS's code for it."""


class Account:
    """A meddler that checks every signature. Each object holds the name of its reader."""

    def __init__(self) -> None:
        self.keys: dict[str, Keys] = {}
        self.lifetime = 3600.0
        self.sts_calls: list[dict[str, str]] = []
        self.region = ""
        self.refusals = 0
        self.web_token = self.agent_token = ""
        self.metadata_versions = {2}

    def issue(self, owner: str, temporary: bool = True) -> Keys:
        number = len(self.keys)
        token = f"hunter/token+{number}=" * 80 if temporary else ""
        expiry = time.time() + self.lifetime
        keys = Keys(owner, f"AKID{number}", f"hunter/secret+{number}", token, expiry)
        self.keys[keys.id] = keys
        return keys

    def caller(self, exchange: Exchange, service: str) -> str:
        header = exchange.asked.get("authorization", "")
        if not (parts := re.search(r"=(\w+)/\d+/([\w-]+)/.*SignedHeaders=([^,]*)", header)):
            raise Refused(403, "AccessDenied")
        if not (keys := self.keys.get(parts[1])):
            raise Refused(403, "InvalidAccessKeyId")
        self.region = parts[2]
        signed = {name: exchange.asked[name] for name in parts[3].split(";")}
        request = (exchange.method, exchange.target, signed, self.region)
        if header != authorization(*request, (keys.id, keys.secret), service, exchange.content):
            raise Refused(403, "SignatureDoesNotMatch")
        if signed.get("x-amz-security-token", "") != keys.token:
            raise Refused(400, "InvalidToken")
        if time.time() > keys.expiry:
            raise Refused(400, "ExpiredToken")
        return keys.owner

    def sts(self, exchange: Exchange) -> str:
        asked = dict(parse_qsl(exchange.content.decode()))
        self.sts_calls.append(asked)
        action = asked["Action"]
        if asked["Version"] != "2011-06-15" or not asked["RoleSessionName"]:
            raise Refused(400, "ValidationError")
        if action == "AssumeRole":
            caller = self.caller(exchange, "sts")
        elif (action, asked["WebIdentityToken"]) == ("AssumeRoleWithWebIdentity", self.web_token):
            caller = "web"
        else:
            raise Refused(400, "InvalidIdentityToken")
        keys = self.issue(f"{caller}>{asked['RoleArn']}")
        inside = "".join(f"<{name}>{value}</{name}>" for name, value in keys.fields().items())
        result = f"<{action}Result><Credentials>{inside}</Credentials></{action}Result>"
        return f"<{action}Response>{result}</{action}Response>"

    def metadata(self, exchange: Exchange) -> str:
        if (exchange.method, exchange.target) == ("PUT", "/latest/api/token"):
            if 2 not in self.metadata_versions:
                raise Refused(405, "NotAllowed")
            assert int(exchange.asked["x-aws-ec2-metadata-token-ttl-seconds"]) > 0
            return "session=="
        version = 2 if exchange.asked.get("x-aws-ec2-metadata-token") == "session==" else 1
        if version not in self.metadata_versions:
            raise Refused(401, "Unauthorized")
        if exchange.target == ROLES:
            return "trainer\n"
        assert exchange.target == ROLES + "trainer"
        return json.dumps({"Code": "Success"} | self.issue("instance").fields("Token"))

    def respond(self, exchange: Exchange) -> str:
        if exchange.method == "POST":
            return self.sts(exchange)
        if exchange.target.startswith("/latest/"):
            return self.metadata(exchange)
        if exchange.target == "/agent":
            if exchange.asked.get("authorization", "") != self.agent_token:
                raise Refused(401, "Unauthorized")
            return json.dumps(self.issue("container").fields("Token"))
        return self.caller(exchange, "s3")

    def __call__(self, exchange: Exchange) -> None:
        if exchange.status:
            return
        try:
            # With no version, nothing comes from the cache.
            exchange.answer(200, self.respond(exchange).encode())
        except Refused as refusal:
            self.refusals += 1
            status, code = refusal.args
            body = f"<Error><Code>{code}</Code><Message>hunter</Message></Error>"
            exchange.answer(status, body.encode())
