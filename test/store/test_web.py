"""https:// and http:// paths, from servers that tell more or less."""

import base64

from store.harness import StoreTest, noise
from store.proxy import Exchange, answer, cut_after, untouched, without


class WebTest(StoreTest):
    def test_https_needs_a_trusted_certificate_for_the_host(self) -> None:
        self.publish("a b", b"x")
        path = f"/data/public/{self.prefix}/a b"
        secure, bundle = self.secure_proxy()
        self.assertIn("CURL_CA_BUNDLE", self.refusal(self.client(), "find", secure.url + path))
        self.assertEqual(self.client(CURL_CA_BUNDLE=bundle).read(secure.url + path), b"x")
        other, bundle = self.secure_proxy("127.0.0.2")
        client = self.client(CURL_CA_BUNDLE=bundle)
        self.assertIn("subject name", self.refusal(client, "find", other.url + path))

    def test_a_redirect_is_followed_but_not_to_less_safety(self) -> None:
        self.publish("a", b"x")
        secure, bundle = self.secure_proxy()
        path = f"/data/public/{self.prefix}/a"
        client = self.client(CURL_CA_BUNDLE=bundle)
        secure.always = answer(302, headers={"location": f"{self.web}/a"})
        self.assertIn("a redirect may lead", self.refusal(client, "find", secure.url + path))
        self.assertEqual(self.proxy.log, [])

        secure.always = untouched
        self.proxy.always = answer(302, b"moved", {"location": secure.url + path, "etag": '"0"'})
        self.assertEqual(client.read(self.web.replace("://", "://me:hunter@")), b"x")
        self.assertFalse(any("authorization" in exchange.asked for exchange in secure.log))

    def test_a_range_of_numbers_names_shards(self) -> None:
        for number in range(8, 12):
            self.publish(f"{number:02}.bin", bytes([number]))
        client = self.client()
        names = [f"{self.web}/{number:02}.bin" for number in range(8, 12)]
        self.assertEqual(client.names(f"{self.web}/[08-11].bin"), names)
        self.assertEqual(client.pin(1), b"\x09")
        for glob, message in {
            "[08-12].bin": "12.bin' does not exist",
            "[11-08].bin": "one rising range",
            "[0-1][0-9].bin": "one rising range",
            "*.bin": "lists nothing",
        }.items():
            self.assertIn(message, self.refusal(client, "find", f"{self.web}/{glob}"))

    def test_credentials_are_sent_but_not_shown_or_stored(self) -> None:
        self.publish("a", b"x")
        expected = "Basic " + base64.b64encode(b"me:hunter2").decode()

        def guard(exchange: Exchange) -> None:
            exchange.target, _, query = exchange.target.partition("?")
            if (exchange.asked.pop("authorization", ""), query) != (expected, "t=hunter3"):
                exchange.answer(401, b"hunter4")

        self.proxy.always = guard
        client = self.client(AWS_MAX_ATTEMPTS="1")
        url = self.web.replace("://", "://me:{}@") + "/a?t=hunter3"
        self.assertEqual(client.names(url.format("hunter2")), [f"{self.web}/a"])
        self.assertEqual(client.pin(), b"x")
        messages = [self.refusal(client, "find", url.format(p)) for p in ("hunter", "hun/ter")]
        self.proxy.script = [answer(503)]
        messages.append(self.refusal(client, "find", url.format("hunter2")))
        for message in messages:
            self.assertIn(f"'{self.web}/a'", message)
            self.assertNotIn("hun", message)
        self.assertEqual([path.read_bytes() for path in self.entries()], [b"x"])

    def test_a_query_tells_objects_apart_but_a_signature_does_not(self) -> None:
        def serve(exchange: Exchange) -> None:
            exchange.answer(200, exchange.target.partition("id=")[2][:1].encode(), {"etag": '"1"'})

        self.proxy.always = serve
        client = self.client()
        for query in ("id=1&X-Amz-Signature=a", "id=2", "id=1&X-Amz-Signature=b"):
            self.assertEqual(client.read(f"{self.web}/a?{query}"), query[3].encode())
        for signed in (
            "Expires={0}&Signature={0}&Key-Pair-Id={0}",
            "AWSAccessKeyId={0}&Expires={0}&Signature={0}",
            "sv=2024-11-04&sr=b&sp=r&st={0}&se={0}&sig={0}",
        ):
            for text in ("a", "b"):
                self.assertEqual(client.read(f"{self.web}/a?id=2&{signed.format(text)}"), b"2")
        self.assertEqual(len(self.entries()), 2)
        for text in ("a", "b"):
            client.read(f"{self.web}/a?id=2&sig={text}")
        self.assertEqual(len(self.entries()), 4)

    def test_a_server_without_ranges_still_serves_heads_and_broken_downloads(self) -> None:
        content = self.publish("a", noise(100000))
        self.proxy.always = without("range")
        self.proxy.script = [untouched, untouched, cut_after(70000), cut_after(100)]
        client = self.client()
        client.ask("find", f"{self.web}/a")
        self.assertEqual(client.ask("heads", 10), [content[:10].hex()])
        self.assertTrue(client.pin() == content)

    def test_a_server_that_tells_no_version_or_size_is_never_trusted(self) -> None:
        def weaken(exchange: Exchange) -> None:
            exchange.forward()
            exchange.headers |= {"etag": 'W/"1"', "date": exchange.headers["last-modified"]}

        client = self.client()
        for meddle in (
            without("etag", "last-modified"),
            without("range", "content-length"),
            weaken,
        ):
            self.proxy.always = meddle
            for content in (b"old", b"new"):
                self.publish("a", content)
                self.assertEqual(client.read(f"{self.web}/a"), content)
        self.assertEqual(self.entries(), [])

    def test_an_old_time_of_change_serves_as_a_version(self) -> None:
        client = self.client()
        for day, content, requests in [(1, b"old", 2), (1, b"old", 1), (2, b"new", 2)]:
            times = {"last-modified": f"0{day} Jan 2020 00:00:00 GMT", "date": "03 Jan 2020"}
            self.proxy.always = answer(200, content, times)
            self.proxy.log.clear()
            self.assertEqual(client.read(f"{self.web}/a"), content)
            self.assertEqual(len(self.proxy.log), requests)
