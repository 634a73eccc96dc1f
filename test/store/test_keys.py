"""Where AWS's keys are found, and how they are renewed."""

import json
import time

from store.account import Account
from store.harness import Client, StoreTest
from store.proxy import answer


class KeysTest(StoreTest):
    needs_server = False

    def setUp(self) -> None:
        super().setUp()
        self.account = self.proxy.always = Account()
        (self.folder / ".aws").mkdir()

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def keyless(self, **variables: str) -> Client:
        return self.client(**{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""} | variables)

    def reader(self, client: Client | None = None, **variables: str) -> str:
        """Who the server takes the client for."""
        return (client or self.keyless(**variables)).read("s3://data/a").decode()

    def complaint(self, **variables: str) -> str:
        message = self.refusal(self.keyless(**variables), "find", "s3://data/a")
        self.assertNotIn("hunter", message)
        return message

    def stored(self, owner: str, temporary: bool = False) -> str:
        return self.account.issue(owner, temporary).profile()

    def process(self, owner: str) -> str:
        """A profile's line for a command that prints `owner`'s keys, and counts its runs."""
        keys = {"Version": 1} | self.account.issue(owner).fields()
        path = self.write("keys of a process", json.dumps(keys))
        return f'credential_process = echo >> {self.folder}/runs; cat "{path}"\n'

    def web_identity(self, token: str) -> dict[str, str]:
        self.account.web_token = token
        return {"AWS_WEB_IDENTITY_TOKEN_FILE": self.write("web", token), "AWS_ROLE_ARN": "pod"}

    def agent(self) -> dict[str, str]:
        return {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.proxy.url}/agent"}

    def instance(self) -> dict[str, str]:
        return {
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.proxy.url + "/",
            "AWS_EC2_METADATA_DISABLED": "false",
        }

    def test_sources_are_tried_in_the_order_of_aws(self) -> None:
        self.assertIn("the request had no keys", self.complaint())
        self.assertEqual(len(self.proxy.log), 1)
        variables = self.instance()
        self.assertEqual(self.reader(**variables), "instance")
        variables |= self.agent()
        self.assertEqual(self.reader(**variables), "container")
        config = "[default]\n" + self.stored("config", temporary=True)
        self.write(".aws/config", config)
        self.assertEqual(self.reader(**variables), "config")
        self.write(".aws/config", config + self.process("process"))
        self.assertEqual(self.reader(**variables), "process")
        self.write(".aws/credentials", "[default]\n" + self.stored("file"))
        self.assertEqual(self.reader(**variables), "file")
        variables |= self.web_identity("hunter.j+w/t=")
        self.assertEqual(self.reader(**variables), "web>pod")
        self.write(".aws/config", "[default]\nrole_arn = role\nsource_profile = default\n")
        self.assertEqual(self.reader(**variables), "file>role")
        keys = self.account.issue("variables", temporary=False)
        variables |= {"AWS_ACCESS_KEY_ID": keys.id, "AWS_SECRET_ACCESS_KEY": keys.secret}
        self.assertEqual(self.reader(**variables), "variables")
        self.assertIn("had no keys", self.complaint(AWS_NO_SIGN_REQUEST="true", **variables))

    def test_a_profile_gives_keys_a_region_and_an_endpoint(self) -> None:
        keys = f"[default]\n{self.stored('default')}; mine\n[my work] # too\n"
        keys += self.stored("work", temporary=True)
        config = "[profile 'my work']\ns3 =\n  region = no\nRegion = eu-west-3\n"
        variables = {
            "AWS_PROFILE": "my work",
            "AWS_ENDPOINT_URL": "",
            "AWS_SHARED_CREDENTIALS_FILE": self.write("keys", keys.replace("\n", "\r\n")),
            "AWS_CONFIG_FILE": "~/config",
        }
        for rest in (
            f"endpoint_url = {self.proxy.url}/own\n",
            f"endpoint_url = {self.proxy.url}/other\nservices = lab\n"
            f"[services lab]\ns3 =\n  endpoint_url = {self.proxy.url}/own\n",
        ):
            self.write("config", config + rest)
            self.assertEqual(self.reader(**variables), "work")
            self.assertEqual(self.account.region, "eu-west-3")
            self.assertEqual(self.proxy.log[-1].target, "/own/data/a")
        self.reader(**variables | {"AWS_REGION": "sa-east-1", "AWS_ENDPOINT_URL": self.proxy.url})
        self.assertEqual((self.account.region, self.proxy.log[-1].target), ("sa-east-1", "/data/a"))

    def test_roles_are_assumed_in_a_chain_and_from_each_source(self) -> None:
        self.write(
            ".aws/config",
            f"[profile base]\n{self.process('base')}"
            "[profile middle]\nrole_arn = arn:aws:iam::1:role/a\nsource_profile = base\n"
            "[default]\nrole_arn = b\nsource_profile = middle\nexternal_id = x y\n"
            "duration_seconds = 900\nrole_session_name = me\n"
            "[profile ec2]\nrole_arn = c\ncredential_source = Ec2InstanceMetadata\n"
            "[profile ecs]\nrole_arn = d\ncredential_source = EcsContainer\n"
            f"[profile pod]\nrole_arn = e\nweb_identity_token_file = {self.folder}/web\n",
        )
        self.assertEqual(self.reader(), "base>arn:aws:iam::1:role/a>b")
        asked = {"ExternalId": "x y", "DurationSeconds": "900", "RoleSessionName": "me"}
        self.assertLessEqual(asked.items(), self.account.sts_calls[-1].items())
        self.assertEqual(len(self.account.sts_calls), 2)
        self.assertEqual(self.reader(AWS_PROFILE="ec2", **self.instance()), "instance>c")
        self.assertEqual(self.reader(AWS_PROFILE="ecs", **self.agent()), "container>d")
        self.web_identity("hunter")
        self.proxy.script = [answer(400, b"<Error><Code>Throttling</Code></Error>")]
        sts = f"{self.proxy.url}/sts"
        self.assertEqual(self.reader(AWS_PROFILE="pod", AWS_ENDPOINT_URL_STS=sts), "web>e")
        self.assertEqual([e.target for e in self.proxy.log if e.method == "POST"][-1], "/sts/")

    def test_a_container_is_asked_with_its_token_and_not_in_the_clear(self) -> None:
        self.account.agent_token = "hunter"
        self.assertIn("answers 401", self.complaint(**self.agent()))
        given = self.agent() | {"AWS_CONTAINER_AUTHORIZATION_TOKEN": "hunter"}
        self.assertEqual(self.reader(**given), "container")
        given = self.agent() | {"AWS_CONTAINER_AUTHORIZATION_TOKEN": "stale"}
        given["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = self.write("token", "hunter\n")
        self.assertEqual(self.reader(**given), "container")
        # This name too is the test's server, but only libcurl knows that.
        named = f"http://agent.localhost:{self.proxy.server_port}/agent"
        self.assertIn("takes an https", self.complaint(AWS_CONTAINER_CREDENTIALS_FULL_URI=named))

    def test_an_instance_may_have_only_version_1_or_no_role(self) -> None:
        self.account.metadata_versions = {1}
        self.assertEqual(self.reader(**self.instance()), "instance")
        strict = self.instance() | {"AWS_EC2_METADATA_V1_DISABLED": "true"}
        self.assertIn("had no keys", self.complaint(**strict))
        self.proxy.script = [answer(200, b"session=="), answer(404), answer(200), answer(200, b"x")]
        self.assertEqual(self.reader(**self.instance()), "x")
        self.assertNotIn("authorization", self.proxy.log[-1].asked)

    def test_a_busy_metadata_service_is_asked_again_once_keys_are_needed(self) -> None:
        self.proxy.script = [answer(429), answer(429)]
        self.assertEqual(self.reader(**self.instance()), "instance")

    def test_a_silent_metadata_service_is_waited_for_only_once(self) -> None:
        self.proxy.arrival = lambda e: time.sleep(5 if e.target.startswith("/latest") else 0)
        self.proxy.always = answer(200, b"public")
        client = self.keyless(**self.instance())
        self.assertEqual([self.reader(client), self.reader(client)], ["public"] * 2)
        self.assertEqual(sum(e.target.startswith("/latest") for e in self.proxy.log), 2)
        self.assertLess(self.proxy.log[2].time - self.proxy.log[0].time, 5)

    def test_keys_are_renewed_before_they_expire_and_no_sooner(self) -> None:
        self.account.lifetime = 6
        client = self.keyless(**self.web_identity("hunter1"))
        self.reader(client)
        self.account.lifetime = 3600
        self.web_identity("hunter2")
        self.reader(client)
        self.assertEqual(len(self.account.keys), 1)
        time.sleep(3.1)
        for _ in range(3):
            self.reader(client)
        self.assertEqual((len(self.account.keys), self.account.refusals), (2, 0))
        self.assertLess(time.time(), self.account.keys["AKID0"].expiry)

    def test_old_keys_serve_while_their_renewal_fails(self) -> None:
        self.account.lifetime = 6
        client = self.keyless(**self.agent())
        self.reader(client)
        self.account.agent_token = "other"
        time.sleep(3.1)
        self.assertEqual(self.reader(client), "container")
        time.sleep(3)
        self.assertIn("endpoint answers 401", self.refusal(client, "find", "s3://data/a"))
        self.account.agent_token = ""
        self.assertEqual(self.reader(client), "container")
        self.assertEqual(client.finish().count("the old keys serve until they expire"), 1)

    def test_keys_that_the_server_calls_expired_are_looked_for_again(self) -> None:
        for name, lines in [("config", self.process), ("credentials", self.stored)]:
            self.write(f".aws/{name}", "[default]\n" + lines("old"))
            client = self.keyless()
            self.assertEqual(self.reader(client), "old")
            for keys in self.account.keys.values():
                keys.expiry = 0
            message = self.refusal(client, "find", "s3://data/a")
            self.assertRegex(message, "ExpiredToken; renew the keys of .*profile 'default'")
            self.write(f".aws/{name}", "[default]\n" + lines("new"))
            self.assertEqual([self.reader(client), self.reader(client)], ["new"] * 2)
        self.assertEqual((self.folder / "runs").read_text(), "\n" * 3)

    def test_a_source_that_fails_is_named_and_no_later_one_is_tried(self) -> None:
        export = "aws configure export-credentials --profile default"
        for lines, message in {
            "sso_session = firm": export,
            "role_arn = a\nsource_profile = default\nmfa_serial = 1": export,
            "role_arn = a": "needs just one of source_profile",
            "role_arn = a\nsource_profile = default": "back to it",
            "role_arn = a\nsource_profile = gone": "names the profile 'gone'",
            "role_arn = a\ncredential_source = Environment": "'Environment', which has none",
            "role_arn = a\nweb_identity_token_file = gone": "cannot open 'gone'",
            f"role_arn = a\nweb_identity_token_file = {self.write('web', 'hunter')}": (
                "cannot assume the role 'a': STS answers 400 InvalidIdentityToken"
            ),
            "aws_access_key_id = a": "gives no secret access key",
            "hunter": "line 2 of",
            "credential_process = echo hunter; exit 3": "ends with status 3",
            "credential_process = echo hunter": "gives no JSON object",
            """credential_process = echo '{"Version": 2}'""": "another Version",
            "credential_process = exec yes hunter": "prints more than",
            "credential_process = exec sleep 60": "INGOT_STORE_TIMEOUT allows more",
        }.items():
            self.write(".aws/config", f"[default]\n{lines}\n")
            self.assertIn(message, self.complaint(INGOT_STORE_TIMEOUT="1", **self.agent()))
        self.assertIn("AWS_PROFILE names the profile 'wrok'", self.complaint(AWS_PROFILE="wrok"))
        self.assertEqual(self.account.keys, {})
