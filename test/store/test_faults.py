"""Downloads that break, stall or change on the way."""

import threading

from store.harness import StoreTest, noise
from store.proxy import Exchange, answer, cut_after, untouched

SIZE = 100000


class FaultTest(StoreTest):
    def setUp(self) -> None:
        super().setUp()
        self.content = self.put("a", noise(SIZE))
        self.glob = f"{self.s3}/*"
        self.over = threading.Event()
        self.addCleanup(self.over.set)

    def starts(self) -> list[int]:
        ranges = [exchange.asked["range"] for exchange in self.proxy.log[1:]]
        return [int(text.removeprefix("bytes=").partition("-")[0]) for text in ranges]

    def test_a_download_goes_on_from_each_break(self) -> None:
        self.proxy.script = [untouched] + [cut_after(30000)] * 3
        self.assertTrue(self.client(AWS_MAX_ATTEMPTS="1").read(self.glob) == self.content)
        self.assertEqual(self.starts(), [0, 30000, 60000, 90000])

    def test_a_body_that_ends_early_without_a_length_is_not_taken_for_whole(self) -> None:
        def shorten(exchange: Exchange) -> None:
            exchange.forward()
            del exchange.headers["content-length"]
            exchange.cut = 500

        self.proxy.script = [untouched, shorten]
        self.assertTrue(self.client().read(self.glob) == self.content)

    def test_another_part_than_was_asked_for_is_refused(self) -> None:
        def shift(exchange: Exchange) -> None:
            exchange.asked["range"] = "bytes=10-"

        self.proxy.script = [untouched, shift]
        client = self.client()
        client.ask("find", self.glob)
        self.assertIn("another part", self.refusal(client, "pin", 0))

    def test_a_server_in_trouble_is_tried_again(self) -> None:
        self.proxy.script = [answer(500), cut_after(40), untouched, answer(503), cut_after(0)]
        self.assertTrue(self.client().read(self.glob) == self.content)
        self.assertEqual(len(self.proxy.log), 6)

    def test_a_server_that_asks_for_rest_gets_it(self) -> None:
        self.proxy.script = [answer(429, headers={"retry-after": "1"})]
        self.client().ask("find", self.glob)
        first, second = self.proxy.log
        self.assertGreaterEqual(second.time - first.time, 1)

    def test_a_date_for_the_next_attempt_counts_by_the_clock_of_the_server(self) -> None:
        now, then = (f"Wed, 21 Oct 2015 07:28:0{second} GMT" for second in (0, 2))
        self.proxy.script = [answer(503, headers={"date": now, "retry-after": then})]
        self.client().ask("find", self.glob)
        first, second = self.proxy.log
        self.assertGreaterEqual(second.time - first.time, 2)

    def test_attempts_slow_down_and_end(self) -> None:
        self.proxy.always = answer(502)
        message = self.refusal(self.client(AWS_MAX_ATTEMPTS="4"), "find", self.glob)
        self.assertIn("the server answers 502 (attempt 4 of 4)", message)
        self.assertEqual(len(self.proxy.log), 4)
        self.assertGreaterEqual(self.proxy.log[3].time - self.proxy.log[2].time, 0.2)

    def test_a_silent_connection_is_given_up(self) -> None:
        self.proxy.script = [untouched, cut_after(0, self.over.wait)]
        self.assertTrue(self.client(INGOT_STORE_TIMEOUT="1").read(self.glob) == self.content)

    def test_an_object_replaced_in_mid_download_is_never_mixed(self) -> None:
        newer = noise(SIZE, seed=1)
        self.proxy.script = [untouched, cut_after(SIZE // 2, lambda: self.put("a", newer))]
        client = self.client()
        client.ask("find", self.glob)
        self.assertIn("changed while this run", self.refusal(client, "pin", 0))
        self.assertIn("changed while this run", self.refusal(client, "heads", 8))
        self.assertTrue(client.read(self.glob) == newer)

    def test_an_object_that_shrinks_or_goes_after_the_listing_is_named(self) -> None:
        client = self.client()
        client.ask("find", self.glob)
        for content in (b"short", b""):
            self.put("a", content)
            self.assertIn("changed while this run", self.refusal(client, "pin", 0))
        self.server.request("DELETE", f"/data/{self.prefix}/a", b"")
        self.assertIn("does not exist", self.refusal(client, "pin", 0))

    def test_the_download_of_a_killed_process_is_finished_by_one_that_waits(self) -> None:
        victim, heir = self.client(), self.client()
        heir.ask("find", self.glob)
        self.proxy.log.clear()
        self.proxy.script = [untouched, cut_after(60000, self.over.wait)]
        victim.ask("find", self.glob)
        victim.send("pin", 0)
        self.until(lambda: [path.stat().st_size for path in self.entries()] == [60000])
        heir.send("pin", 0)
        victim.kill()
        self.assertTrue(heir.receive() == [self.content.hex()])
        self.assertEqual(self.starts(), [0, 60000])

    def test_a_process_can_end_while_a_download_hangs(self) -> None:
        self.proxy.script = [untouched, cut_after(10, self.over.wait)]
        client = self.client(INGOT_STORE_TIMEOUT="600")
        client.ask("find", self.glob)
        client.ask("announce", 0)
        self.until(lambda: self.proxy.log[-1].sent == 10)
        self.assertEqual(client.finish(), "")

    def test_a_failure_ahead_shows_only_when_the_object_is_taken(self) -> None:
        self.proxy.script = [untouched, answer(403)]
        client = self.client()
        client.ask("find", self.glob)
        client.ask("announce", 0)
        self.assertIn("answers 403", self.refusal(client, "take", 0))
