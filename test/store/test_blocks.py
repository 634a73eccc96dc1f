"""Sets that are sorted by class, and larger than the cache."""

import gzip
import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from store.corpus import MODEL, RunTest, compile_model, steps_of
from store.harness import BUILD
from store.proxy import without

ROWS, SIZE = 6000, 6_000_000
SMALL = {"INGOT_CACHE_SIZE": str(SIZE // 4)}


class BlocksTest(RunTest):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.model = compile_model(BUILD, folder / "rows", model=MODEL.with_name("rows.ingot"))

    def put_shard(
        self, name: str, numbers: np.ndarray, pack: Callable[[bytes], bytes] = bytes
    ) -> None:
        rows = np.random.default_rng(0).integers(256, size=(len(numbers), 1000), dtype=np.uint8)
        rows[:, :3] = np.stack([*divmod(numbers, 256), numbers * 10 // ROWS], axis=1)
        for prefix, array in ("x", rows), ("y", rows[:, 2]):
            np.save(file := io.BytesIO(), array)
            content = self.put(f"{prefix}-{name}", pack(file.getvalue()))
            (self.folder / f"{prefix}-{name}").write_bytes(content)

    def put_shards(self, count: int, pack: Callable[[bytes], bytes] = bytes) -> None:
        for name, numbers in enumerate(np.array_split(np.arange(ROWS), count)):
            self.put_shard(str(name), numbers, pack)

    def check_run(self, run: str) -> float:
        """Each row is seen once an epoch, or held out. Gives how far batches are from mixed."""
        lines = steps_of(self.folder / run)
        steps = [line for line in lines if "validation" not in line]
        held = lines[-1]["validation"]
        counts = np.frombuffer(self.tensors(run), np.float32).round()
        self.assertEqual((held["seen"], np.sum(counts == 0)), (0, held["samples"]))
        self.assertEqual(np.sum(counts == 3), 100 * len(steps) - 2 * np.sum(counts != 0))
        self.assertEqual(set(counts) - {3}, {0, 2})
        self.assertTrue(all(step["paired"] == 1 for step in steps))
        return float(np.mean([step["spread"] for step in steps]))

    def test_blocks_mix_all_shards_and_come_down_once_an_epoch(self) -> None:
        for count in 1, 10:
            self.put_shards(count)
            said = self.train("run", self.s3, "--overwrite", "--stop-after", 1, **SMALL)
            self.assertLess(self.downloaded(), 0.15 * SIZE)
            said += self.train("run", self.s3, "--resume", **SMALL)
            self.assertLess(self.downloaded(), 2 * 1.1 * SIZE)
            self.assertNotIn("warning", said)
            self.assertLess(self.check_run("run"), 0.4)

    def test_shards_that_have_no_ranges_fill_the_cache(self) -> None:
        self.put_shards(60, gzip.compress)
        said = self.train("run", self.s3, "--validate-every", 0, **SMALL)
        self.assertLess(self.downloaded(), 3 * 1.1 * SIZE)
        self.assertNotIn("warning", said)
        self.assertLess(self.check_run("run"), 0.6)

    def test_a_set_that_fits_is_shuffled_as_on_a_disk_and_keeps_its_sides_anywhere(self) -> None:
        self.put_shards(10)
        self.train("far", self.s3, "--stop-after", 20)
        self.assertEqual(self.proxy.sent() - self.overhead(), SIZE + ROWS + 20 * 128)
        self.train("far", ".", "--resume")
        self.train("whole", self.s3)
        self.assertTrue(self.tensors("far") == self.tensors("whole"))
        self.train("near", ".", "--stop-after", 20)
        self.train("near", self.s3, "--resume", **SMALL)
        for run in "far", "near":
            self.assertLess(self.check_run(run), 0.3)

    def test_remote_shards_may_come_and_go_but_not_change(self) -> None:
        def evaluate(status: int = 0) -> str:
            flags = ("--weights", "run", "--set", f"data={self.s3}")
            return self.call(self.model, "eval", *flags, status=status, **SMALL)

        self.put_shard("a", np.arange(2000))
        self.put_shard("c", np.arange(2000, 4000))
        self.train("run", self.s3, **SMALL)
        self.put_shard("b", np.arange(4000, ROWS))
        self.downloaded()
        scores = json.loads(evaluate().splitlines()[-1])
        self.assertEqual(scores["seen"], 0)
        self.assertAlmostEqual(scores["samples"], 600, delta=20)
        self.assertLess(self.downloaded(), 0.12 * SIZE)
        self.put_shard("c", np.r_[2000, 3999:2000:-1])
        self.assertIn("a remote row is known by its file and its index", evaluate(status=1))

    def test_a_server_that_sends_no_ranges_is_not_asked_for_blocks(self) -> None:
        text = MODEL.with_name("rows.ingot").read_text().replace("-*", "-[0-9]")
        (self.folder / "web.ingot").write_text(text.replace("epochs = 2", "epochs = 1"))
        self.model = compile_model(BUILD, self.folder / "web", model=self.folder / "web.ingot")
        self.prefix = f"public/{self.prefix}"
        self.put_shards(10)
        self.proxy.always = without("range")
        self.train("run", self.web, "--validate-every", 0, **SMALL)
        self.assertLess(len(self.proxy.log), 100)

    def test_a_tree_of_images_is_the_same_in_a_bucket(self) -> None:
        for number in range(16):
            name = f"set [1]/{'ab'[number % 2]}/{'deep/' * (number % 3)}{number}"
            path = self.folder / (name + ".png" * (number > 1))
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (2, 2), number).save(path, "png")
            self.put(str(path.relative_to(self.folder)), path.read_bytes())
        self.put("set [1]/.hidden/0.png", b"")
        (self.folder / "m.ingot").write_text(
            'option data = ""; input x: f32[2, 2]; input y: i32[]\n'
            "data train { x, y = images(data); holdout = 0.3 }\n"
            "model { minimize cross_entropy(linear(flatten(x), 2), y) }\n"
            "train { batch = 4; epochs = 2; optimizer = sgd() }\n"
        )
        self.model = compile_model(BUILD, self.folder / "m", model=self.folder / "m.ingot")
        for run, data in ("near", "set [1]"), ("far", f"{self.s3}/set [1]"):
            self.assertIn('found 16 images in 2 classes: "a" (8), "b" (8)', self.train(run, data))
        self.assertTrue(self.tensors("near") == self.tensors("far"))
        self.assertIn("found 5 images", self.train("top", f"{self.s3}/set [1]/*/*.png"))
