"""Files and globs on this host, and the cache of what is converted from them."""

import os
import threading
from pathlib import Path

from store.harness import StoreTest, noise


class LocalTest(StoreTest):
    needs_server = False

    def write(self, name: str, content: bytes = b"x") -> Path:
        path = self.folder / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def test_a_glob_gives_files_by_their_bytes_and_numbers(self) -> None:
        wanted = [str(self.write(name)) for name in ("B.npy", "a2.npy", "a10.npy")]
        for name in (".hidden.npy", "folder.npy/deep.npy", "a.txt"):
            self.write(name)
        self.assertEqual(self.client().names(self.folder / "files/*.npy"), wanted)

    def test_a_name_with_brackets_is_no_glob_if_it_exists(self) -> None:
        self.write("a1", b"other")
        self.assertEqual(self.client().read(self.write("a[1]", b"mine")), b"mine")

    def test_naming_nothing_is_an_error(self) -> None:
        client = self.client()
        self.assertIn("no file matches", self.refusal(client, "find", self.folder / "*.npy"))
        self.assertIn("does not exist", self.refusal(client, "find", self.folder / "a.npy"))
        self.assertIn("is a folder", self.refusal(client, "find", self.folder))
        self.assertIn("starts with https://", self.refusal(client, "find", "gs://data/a"))

    def test_heads_stop_at_the_end_of_a_file(self) -> None:
        for name, content in {"a": b"abcdef", "b": b"ab", "c": b""}.items():
            self.write(name, content)
        client = self.client()
        client.ask("find", self.folder / "files/*")
        self.assertEqual(client.ask("heads", 4), [b"abcd".hex(), b"ab".hex(), ""])

    def test_plain_files_need_neither_libcurl_nor_a_cache(self) -> None:
        client = self.client()
        client.ask("find", self.write("a"))
        self.assertEqual(client.pin(0), b"x")
        self.assertNotIn("libcurl", Path(f"/proc/{client.process.pid}/maps").read_text())
        self.assertFalse((self.folder / "data").exists())

    def test_a_file_is_converted_once_for_each_recipe(self) -> None:
        path = self.write("a", b"1")
        self.assertEqual(self.client().convert(path, "comma"), ("made", b"comma1"))
        self.assertEqual(self.client().convert(path, "tab"), ("made", b"tab1"))
        self.assertEqual(self.client().convert(path, "comma"), ("kept", b"comma1"))

    def test_other_bytes_of_the_same_size_and_time_are_converted_anew(self) -> None:
        client = self.client()
        for content in (b"1", b"2", b"3"):
            path = self.write("a", content)
            os.utime(path, (1000, 1000))
            self.assertEqual(client.convert(path, ""), ("made", content))

    def test_a_file_that_changes_once_found_is_refused(self) -> None:
        client = self.client()
        client.ask("find", self.write("a", b"1"))
        self.write("a", b"2")
        self.assertIn("changed while", self.refusal(client, "convert", 0, ""))
        self.assertEqual(self.entries(), [])

    def test_a_pipe_is_converted_each_time(self) -> None:
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        client = self.client()
        for content in (b"1", b"2"):
            threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
            self.assertEqual(client.convert(pipe, ""), ("made", content))
        self.assertEqual(self.entries(), [])

    def test_processes_that_convert_at_once_do_it_once(self) -> None:
        content = noise(1 << 20)
        path = self.write("a", content)
        clients = [self.client() for _ in range(4)]
        for client in clients:
            client.ask("find", path)
        for client in clients:
            client.send("convert", 0, "")
        answers = sorted(client.receive() for client in clients)
        self.assertEqual([origin for origin, _ in answers], ["kept", "kept", "kept", "made"])
        self.assertTrue(all(got == content.hex() for _, got in answers))

    def test_bad_settings_are_named(self) -> None:
        path = self.write("a")
        for variables, message in [
            ({"INGOT_CACHE_SIZE": "lots"}, "INGOT_CACHE_SIZE takes a size"),
            ({"INGOT_CACHE_SIZE": "-1GB"}, "INGOT_CACHE_SIZE takes a size"),
            ({"INGOT_CACHE": str(path)}, "set INGOT_CACHE to a folder"),
        ]:
            client = self.client(**variables)
            client.ask("find", path)
            self.assertIn(message, self.refusal(client, "convert", 0, ""))

    def test_urls_on_aws_are_spelled_as_aws_wants(self) -> None:
        # Only spelled: nothing is sent.
        client = self.client(AWS_ENDPOINT_URL="", AWS_DEFAULT_REGION="eu-west-1")
        host = "s3.eu-west-1.amazonaws.com"
        self.assertEqual(client.ask("url", "b", "k=1/a b+"), [f"https://b.{host}/k%3D1/a%20b%2B"])
        self.assertEqual(client.ask("url", "b.c", "k"), [f"https://{host}/b.c/k"])
