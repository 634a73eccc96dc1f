"""Compiled models that train from a bucket or the web."""

import json
import struct
import tempfile
from pathlib import Path

from store.corpus import RunTest, compile_model, make_shards, steps_of
from store.harness import BUILD
from store.proxy import Exchange, cut_after, untouched
from store.signature import KEY_ID, SECRET


class TrainingTest(RunTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.executables = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.model = compile_model(BUILD, cls.executables / "model")

    def test_a_set_larger_than_the_cache_comes_down_once_an_epoch(self) -> None:
        def put(name: str, content: bytes) -> None:
            (self.folder / name).write_bytes(self.put(name, content))

        size = make_shards(put, count=130, windows=160)
        glob = f"{self.s3}/*.bin"
        self.train("disk", "*.bin")
        epoch = len(steps_of(self.folder / "disk")) // 2

        small = {"INGOT_CACHE": "small", "INGOT_CACHE_SIZE": str(size // 4)}
        self.train("tight", glob, "--stop-after", 1, **small)
        self.assertLess(self.proxy.sent() - self.overhead(), size / 10)
        self.downloaded()
        self.train("tight", glob, "--overwrite", "--stop-after", epoch, **small)
        self.assertLess(self.downloaded(), 1.2 * size)
        self.assertNotIn("warning", self.train("tight", glob, "--resume", **small))
        self.assertLess(self.downloaded(), 1.2 * size)
        self.assertLess(sum(p.stat().st_size for p in self.folder.glob("small/data/*")), size / 3.9)

        self.train("roomy", glob)
        self.assertEqual(self.proxy.sent() - self.overhead(), size)
        self.assertTrue(self.tensors("disk") == self.tensors("roomy") != self.tensors("tight"))

    def test_a_store_that_fails_loses_no_step(self) -> None:
        def expire(exchange: Exchange) -> None:
            log = self.folder / "run/metrics.jsonl"
            if log.exists() and log.stat().st_size:
                exchange.answer(400, b"<Error><Code>ExpiredToken</Code></Error>")

        size = make_shards(self.put, count=130, windows=160)
        glob, small = f"{self.s3}/*.bin", {"INGOT_CACHE_SIZE": str(size // 4)}
        self.proxy.always = expire
        said = self.train("run", glob, status=1, **small)
        self.assertIn(f"holds step {len(steps_of(self.folder / 'run'))}\n", said)
        self.proxy.always = untouched
        self.train("run", glob, "--resume")
        self.train("whole", glob, **small)
        self.assertTrue(self.weights("run") == self.weights("whole"))

    def test_replicas_share_each_download(self) -> None:
        size = make_shards(self.put, count=12, windows=32)
        self.model = compile_model(BUILD, self.executables / "pair", "replicas=2")
        self.train("run", f"{self.s3}/*.bin")
        self.assertEqual(self.proxy.sent() - self.overhead(), size)

    def test_weights_come_from_a_url(self) -> None:
        make_shards(self.put, count=1, windows=64)
        data = f"{self.s3}/000.bin"
        self.train("first", data)
        self.put("weights.safetensors", self.weights("first"))
        self.train("disk", data, "--weights", "first/weights.safetensors")
        self.proxy.always = cut_after(5000)
        self.train("bucket", data, "--weights", f"{self.s3}/weights.safetensors")
        self.assertTrue(self.weights("first") != self.weights("disk") == self.weights("bucket"))

    def test_the_shards_of_an_index_get_its_credentials(self) -> None:
        def guard(exchange: Exchange) -> None:
            exchange.target, _, query = exchange.target.partition("?")
            if not exchange.asked.pop("authorization", "") or query != "jwt=hun/ter":
                exchange.answer(403)

        make_shards(self.put, count=1, windows=64)
        data = f"{self.s3}/000.bin"
        self.train("first", data)
        weights = self.publish("part #1.safetensors", self.weights("first"))
        header = json.loads(weights[8 : 8 + struct.unpack_from("<Q", weights)[0]])
        files = {name: "part #1.safetensors" for name in header if name != "__metadata__"}
        self.publish("model.index.json", json.dumps({"weight_map": files}).encode())
        self.train("disk", data, "--weights", "first/weights.safetensors")
        self.train("glob", data, "--weights", f"s3://data/publi?/{self.prefix}/*.json")
        self.proxy.always = lambda e: guard(e) if "/public/" in e.target else None
        index = self.web.replace("://", "://me:pw@") + "/model.index.json?jwt=hun/ter"
        self.train("web", data, "--weights", index)
        self.assertTrue(self.weights("disk") == self.weights("glob") == self.weights("web"))

    def test_a_replica_that_lacks_the_variables_gets_those_of_the_first(self) -> None:
        make_shards(self.put, count=2, windows=32)
        model = compile_model(BUILD, self.executables / "pair", "replicas=2")
        train = (model, "train", "--threads", 1, "--set", f"data={self.s3}/*.bin", "--out")
        self.call(*train, "local")
        mpirun = (
            *("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated"),
            *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
            *("--mca", "oob_tcp_if_include", "lo"),
        )
        # As on another host, but with what keeps its requests on this one.
        bare = ("env", "-uAWS_ACCESS_KEY_ID", "-uAWS_SECRET_ACCESS_KEY", "-uINGOT_CACHE")
        self.call(*mpirun, "-n", 1, *train, "far", ":", "-n", 1, *bare, *train, "far")
        self.assertTrue(self.weights("far") == self.weights("local"))
        self.assertFalse((self.folder / ".cache").exists())

        own = (*bare, "INGOT_CACHE=own")
        self.call(*mpirun, "-n", 1, *train, "two", ":", "-n", 1, *own, *train, "two")
        self.assertTrue((self.folder / "own/data/ledger").exists())
        said = self.call(*mpirun, "-n", 2, *bare, *train, "none", status=1)
        self.assertIn("with -x NAME", said)

    def test_credentials_reach_no_message_and_no_file(self) -> None:
        def serve(exchange: Exchange) -> None:
            exchange.target = exchange.target.removesuffix("?t=hunter")
            exchange.asked.pop("authorization", None)

        make_shards(self.publish, count=2, windows=64)
        url = f"{self.web}/[000-001].bin"
        with_user = url.replace("://", "://me:hunter@")
        said = self.train("keys", f"s3://data/public/{self.prefix}/*.bin")
        self.proxy.always = serve
        for run, data, token in [("a", with_user, ""), ("b", url + "?t=", "hunter")]:
            said += self.train(run, data, "--set", f"token={token}", "--stop-after", 2)
            again = self.call(self.model, "train", "--out", run, "--resume", status=2)
            self.assertIn("give it again with --set", again)
            said += again + self.train(run, data, "--set", f"token={token}", "--resume")
            self.assertTrue(self.tensors(run) == self.tensors("keys"))
        said += self.train("c", with_user + ".gone?t=hunter", status=1)
        said += self.train("c", url, "--weights", f"{self.web}/000.bin?t=hunter", status=1)
        said += self.call(self.model, "train", with_user, status=2)
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        everything = said.encode() + b"".join(bytes(path) + path.read_bytes() for path in files)
        for secret in ("hunter", KEY_ID, SECRET):
            self.assertFalse(secret.encode() in everything, said)
