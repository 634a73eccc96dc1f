"""Listing, signing and refusals, against a real S3 server."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from store.harness import StoreTest, noise
from store.proxy import Exchange, answer
from store.signature import EMPTY_HASH, KEY_ID, SECRET, authorization, canonical_target

ANONYMOUS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def listing(inside: str) -> bytes:
    return f"<ListBucketResult>{inside}</ListBucketResult>".encode()


class S3Test(StoreTest):
    def test_the_server_is_only_on_loopback(self) -> None:
        self.assertEqual(self.server.bound_addresses(), {"0100007F"})

    def test_a_listing_goes_on_past_its_first_page(self) -> None:
        names = [f"a=b+c d {index:04}" for index in range(1003)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: self.put(name, b""), names))
        for glob in ("*", "a=b+c *"):
            self.proxy.log.clear()
            found = self.client().names(f"{self.s3}/{glob}")
            self.assertEqual(found, [f"{self.s3}/{name}" for name in names])
            self.assertIn("continuation-token", self.proxy.log[1].target)
            for exchange in self.proxy.log:
                self.assert_aws_would_accept(exchange, "us-east-1", set())

    def test_keys_may_hold_any_sign(self) -> None:
        names = sorted(["a=1/x", "a+b/x", "a b/x", "a%20b/x", "a&<b>#/x", "é~(!),;:@/x"])
        for name in names:
            self.put(name, name.encode())
        client = self.client()
        self.assertEqual(client.names(f"{self.s3}/*/x"), [f"{self.s3}/{name}" for name in names])
        self.assertEqual([client.pin(i).decode() for i in range(len(names))], names)
        for name in names:
            self.assertEqual(client.read(f"{self.s3}/{name}").decode(), name)
            self.assertEqual(client.read(f"{self.s3}/{name[:-1]}?").decode(), name)

    def test_a_key_that_xml_cannot_hold_is_listed(self) -> None:
        def serve(exchange: Exchange) -> None:
            # As AWS answers. SeaweedFS replaces such a letter.
            encoded = "encoding-type=url" in exchange.target
            key = "a%01+%2B%25" if encoded else "a&#x1; +%"
            entry = f"<Contents><Key>{key}</Key><Size>1</Size><ETag>1</ETag></Contents>"
            exchange.answer(200, listing(entry + "<EncodingType>url</EncodingType>" * encoded))

        self.proxy.always = serve
        self.assertEqual(self.client().names("s3://data/*"), ["s3://data/a\x01 +%"])
        plain = "<Contents><Key>a+%41</Key><Size>1</Size><ETag>1</ETag></Contents>"
        self.proxy.always = answer(200, listing(plain))
        self.assertEqual(self.client().names("s3://data/*"), ["s3://data/a+%41"])

    def test_the_reader_pays_only_after_agreeing_to(self) -> None:
        def charge(exchange: Exchange) -> None:
            if exchange.asked.get("x-amz-request-payer") != "requester":
                exchange.answer(403, b"<Error><Code>AccessDenied</Code></Error>")

        self.put("a", b"x")
        self.proxy.always = charge
        message = self.refusal(self.client(), "find", f"{self.s3}/*")
        self.assertIn("AWS_REQUEST_PAYER=requester", message)
        self.proxy.log.clear()
        self.assertEqual(self.client(AWS_REQUEST_PAYER="requester").read(f"{self.s3}/*"), b"x")
        for exchange in self.proxy.log:
            self.assert_aws_would_accept(exchange, "us-east-1", {"x-amz-request-payer"})

    def test_a_question_mark_is_a_wildcard_whatever_follows(self) -> None:
        self.put("part-1-key=a/year=1/x", b"x")
        for glob in ("part-?-key=a/year=1/x", "part-1-key=?/year=1/x"):
            self.assertEqual(self.client().read(f"{self.s3}/{glob}"), b"x")

    def test_wildcards_match_as_they_do_on_disk(self) -> None:
        for name in ("a1", "a2", "a3", "a[1]", ".a4", "ab/c"):
            self.put(name, b"x")
        client = self.client()
        for glob, names in {
            "*": ["a1", "a2", "a3", "a[1]"],
            "a[12]": ["a1", "a2"],
            "a[1]": ["a[1]"],
            "*/*": ["ab/c"],
        }.items():
            self.assertEqual(client.names(f"{self.s3}/{glob}"), [f"{self.s3}/{n}" for n in names])

    def test_heads_download_only_the_heads(self) -> None:
        contents = [self.put(f"{i:02}", noise(20000, i)) for i in range(20)] + [self.put("e", b"")]
        client = self.client()
        client.ask("find", f"{self.s3}/*")
        before = self.proxy.sent()
        self.assertEqual(client.ask("heads", 128), [content[:128].hex() for content in contents])
        self.assertEqual(self.proxy.sent() - before, 20 * 128)
        self.assertIn("libcurl", Path(f"/proc/{client.process.pid}/maps").read_text())

    def test_an_empty_object_and_one_of_many_chunks_read(self) -> None:
        for name, size in {"empty": 0, "large": 9 << 20}.items():
            content = self.put(name, noise(size))
            for pattern in (f"{name}*", name):
                self.assertTrue(self.client().read(f"{self.s3}/{pattern}") == content)

    def assert_aws_would_accept(self, exchange: Exchange, region: str, extra: set[str]) -> None:
        """SeaweedFS asks for less than AWS does."""
        names = re.findall("SignedHeaders=([^,]*)", exchange.asked["authorization"])[0].split(";")
        self.assertLessEqual({"host", "x-amz-date", "x-amz-content-sha256"} | extra, set(names))
        self.assertEqual(exchange.asked["x-amz-content-sha256"], EMPTY_HASH)
        self.assertEqual(exchange.target, "?".join(canonical_target(exchange.target)).rstrip("?"))
        signed = {name: exchange.asked[name] for name in names}
        expected = authorization("GET", exchange.target, signed, region)
        self.assertEqual(exchange.asked["authorization"], expected)

    def test_requests_have_what_aws_requires(self) -> None:
        self.put("k=v/a +b", b"x")
        self.assertEqual(self.client(AWS_REGION="eu-north-1").read(f"{self.s3}/k=v/a +*"), b"x")
        self.assertEqual(len(self.proxy.log), 2)
        for exchange in self.proxy.log:
            self.assert_aws_would_accept(exchange, "eu-north-1", set())

    def test_a_session_token_is_sent_and_signed_but_never_shown(self) -> None:
        body = b"<Error><Code>ExpiredToken</Code><Message>to/ken+=</Message></Error>"
        self.proxy.script = [answer(400, body)]
        message = self.refusal(self.client(AWS_SESSION_TOKEN="to/ken+="), "find", f"{self.s3}/a")
        self.assertIn("renew AWS_SESSION_TOKEN", message)
        self.assertNotIn("to/ken", message)
        self.assertEqual(self.proxy.log[0].asked["x-amz-security-token"], "to/ken+=")
        self.assert_aws_would_accept(self.proxy.log[0], "us-east-1", {"x-amz-security-token"})

    def test_a_bucket_in_another_region_is_followed_there(self) -> None:
        self.put("a", b"x")
        self.proxy.script = [answer(301, headers={"x-amz-bucket-region": "ap-south-1"})]
        self.assertEqual(self.client().read(f"{self.s3}/a"), b"x")
        self.assertEqual(len(self.proxy.log), 3)
        for exchange in self.proxy.log[1:]:
            self.assert_aws_would_accept(exchange, "ap-south-1", set())

    def test_without_keys_only_what_is_public_reads(self) -> None:
        self.put("a", b"private")
        self.publish("a", b"public")
        client = self.client(**ANONYMOUS)
        self.assertEqual(client.read(f"s3://data/public/{self.prefix}/a"), b"public")
        self.assertIn("set AWS_ACCESS_KEY_ID", self.refusal(client, "find", f"{self.s3}/a"))
        self.assertFalse(any("authorization" in e.asked for e in self.proxy.log))

    def test_wrong_credentials_are_named_but_not_shown_or_tried_again(self) -> None:
        self.put("a", b"x")
        self.client().read(f"{self.s3}/a")
        for variable in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            for name in ("a", "*"):
                self.proxy.log.clear()
                client = self.client(**{variable: "mistyped"})
                message = self.refusal(client, "find", f"{self.s3}/{name}")
                self.assertIn(f"check {variable}", message)
                self.assertEqual(len(self.proxy.log), 1)
                for secret in ("mistyped", KEY_ID, SECRET):
                    self.assertNotIn(secret, message)

    def test_what_is_missing_is_named(self) -> None:
        client = self.client()
        for pattern, message in {
            f"{self.s3}/a": f"'{self.s3}/a' does not exist",
            f"{self.s3}/*": f"no file matches '{self.s3}/*'",
            "s3://nowhere/a": "there is no bucket 'nowhere'",
            "s3://nowhere/*": "there is no bucket 'nowhere'",
            "s3://data": "is a folder",
            "s3://data/a/": "is a folder",
            "s3://d*/a": "not the name of a bucket",
        }.items():
            self.assertIn(message, self.refusal(client, "find", pattern))

    def test_keys_in_the_path_are_refused_and_not_shown(self) -> None:
        client = self.client()
        for path in ("s3://id:hun/ter@data/a", "s3://id:hunter@data/a", "s3://data/a?pwd=hunter"):
            self.assertRegex(self.refusal(client, "find", path), "^'s3://data/a' comes with cred")
        self.assertEqual(self.proxy.log, [])

    def test_bad_variables_are_named(self) -> None:
        for variable, value in [
            ("AWS_SECRET_ACCESS_KEY", ""),
            ("AWS_SESSION_TOKEN", "token\n"),
            ("AWS_REGION", "eu west"),
            ("AWS_ENDPOINT_URL", self.proxy.url.removeprefix("http://")),
            ("INGOT_STORE_TIMEOUT", "soon"),
        ]:
            client = self.client(**{variable: value})
            self.assertIn(variable, self.refusal(client, "find", f"{self.s3}/a"))
        self.assertEqual(self.proxy.log, [])

    def test_a_listing_that_is_none_or_never_ends_is_refused(self) -> None:
        more = "<IsTruncated>true</IsTruncated>"
        for body, message in [
            (b"<html>Sign in</html>", "not an S3 listing"),
            (listing("")[:-3], "not an S3 listing"),
            (listing(more), "no way to them"),
            (listing(f"{more}<NextContinuationToken>t</NextContinuationToken>"), "no way to them"),
        ]:
            self.proxy.always = answer(200, body)
            self.assertIn(message, self.refusal(self.client(), "find", f"{self.s3}/*"))

    def test_an_https_endpoint_needs_its_authority(self) -> None:
        self.put("a", b"x")
        secure, bundle = self.secure_proxy()
        client = self.client(AWS_ENDPOINT_URL_S3=secure.url)
        self.assertIn("AWS_CA_BUNDLE", self.refusal(client, "find", f"{self.s3}/a"))
        client = self.client(AWS_ENDPOINT_URL_S3=secure.url + "/", AWS_CA_BUNDLE=bundle)
        self.assertEqual(client.read(f"{self.s3}/a"), b"x")
        self.assertEqual(self.proxy.log, [])
