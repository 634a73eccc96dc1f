"""What the cache keeps, shares and evicts, and what is fetched ahead."""

import os
import random
import time

from store.harness import Client, StoreTest, noise

SIZE = 10000


class CacheTest(StoreTest):
    def shards(self, count: int) -> list[bytes]:
        return [self.put(f"{index:02}", noise(SIZE, index)) for index in range(count)]

    def reader(self, room_for: float = 1000) -> Client:
        client = self.client(INGOT_CACHE_SIZE=f"{room_for * SIZE / 1000} kB")
        client.ask("find", f"{self.s3}/*")
        return client

    def downloads(self) -> list[int]:
        return [int(e.target[-2:]) for e in self.proxy.log if "range" in e.asked]

    def held(self, shards: list[bytes]) -> list[int]:
        return sorted(shards.index(path.read_bytes()) for path in self.entries())

    def test_a_second_process_downloads_nothing(self) -> None:
        shards = self.shards(1)
        self.reader().pin()
        later = self.reader()
        self.assertEqual(later.ask("heads", 4), [shards[0][:4].hex()])
        self.assertEqual(later.pin(), shards[0])
        self.assertEqual(self.downloads(), [0])
        self.assertEqual((self.folder / "data").stat().st_mode & 0o777, 0o700)

    def test_other_bytes_of_the_same_size_are_fetched_and_converted_anew(self) -> None:
        for content in (b"old", b"new"):
            self.put("a", content)
            for name in ("a", "*"):
                self.assertEqual(self.client().read(f"{self.s3}/{name}"), content)
            self.assertEqual(self.client().convert(f"{self.s3}/a", "-"), ("made", b"-" + content))
            self.assertEqual(self.client().convert(f"{self.s3}/*", "-"), ("kept", b"-" + content))
            self.assertEqual(self.client().convert(f"{self.s3}/a", ""), ("made", content))

    def test_a_truncated_entry_is_fetched_again(self) -> None:
        shards = self.shards(1)
        first = self.reader()
        first.pin()
        first.finish()
        os.truncate(self.entries()[0], 5)
        self.assertEqual(self.reader().pin(), shards[0])

    def test_replicas_that_fill_it_at_once_download_each_object_once(self) -> None:
        shards = self.shards(6)
        replicas = [self.reader() for _ in range(4)]
        self.proxy.delay = 0.05
        for replica in replicas:
            replica.ask("announce", *range(6))
        for replica in replicas:
            self.assertEqual([replica.pin(index, "take") for index in range(6)], shards)
        self.assertEqual(sorted(self.downloads()), list(range(6)))

    def test_the_least_recently_used_goes_first(self) -> None:
        shards = self.shards(4)
        client = self.reader(room_for=3.5)
        for index in (0, 1, 2, 0, 3):
            client.pin(index)
            client.ask("release")
            time.sleep(0.02)  # A tick of file times.
        self.assertEqual(self.held(shards), [0, 2, 3])
        self.assertEqual(client.finish(), "")

    def test_what_another_process_uses_is_never_evicted(self) -> None:
        shards = self.shards(6)
        holder, other = self.reader(room_for=2.5), self.reader(room_for=2.5)
        holder.pin(0)
        for index in range(1, 5):
            other.pin(index)
            other.ask("release")
            self.assertEqual(self.held(shards), [0, index])
        holder.kill()
        other.pin(5)
        self.assertEqual(self.held(shards), [4, 5])

    def test_more_than_fits_may_be_in_use_and_only_its_own_files_go(self) -> None:
        shards = self.shards(4)
        client = self.reader(room_for=1.5)
        self.assertEqual([client.pin(index) for index in range(3)], shards[:3])
        stranger = self.folder / "data/notes.txt"
        stranger.write_text("mine")
        client.ask("release")
        client.pin(3)
        stranger.unlink()
        self.assertEqual(self.held(shards), [3])
        self.assertEqual(client.finish().count("more than the cache's"), 1)

    def test_jobs_that_fight_over_a_tiny_cache_all_read_right(self) -> None:
        shards = self.shards(5)
        jobs = [self.reader(room_for=2) for _ in range(4)]
        draw = random.Random(0)
        for _ in range(40):
            wanted = [draw.randrange(5) for _ in jobs]
            for job, index in zip(jobs, wanted, strict=True):
                job.send("pin", index)
                job.send("release")
            for job, index in zip(jobs, wanted, strict=True):
                self.assertTrue(job.receive() == [shards[index].hex()])
                job.receive()

    def test_what_is_announced_arrives_unasked_but_not_all_of_it(self) -> None:
        self.shards(20)
        client = self.reader()
        client.ask("announce", *reversed(range(20)))
        self.until(lambda: sum(path.suffix == "" for path in self.entries()) >= 4)
        client.finish()
        self.assertEqual(sorted(self.downloads()), [16, 17, 18, 19])

    def test_fetching_ahead_keeps_to_the_cap_and_wastes_nothing(self) -> None:
        shards = self.shards(24)
        client = self.reader(room_for=6)
        order = random.Random(0).sample(range(24), 24)
        client.ask("announce", *order)
        for index in order:
            self.assertEqual(client.pin(index, "take"), shards[index])
            client.ask("release")
        self.assertEqual(client.finish(), "")
        self.assertLessEqual(len(self.entries()), 6)
        self.assertEqual(sorted(self.downloads()), list(range(24)))
