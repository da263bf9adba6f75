"""What a result says of its origin, and what becomes of files that are edited or damaged."""

import shlex
import unittest

import h5py
from program import ProgramTest

MODEL = "gen:garnet,n=300,actions=2"


class ProvenanceTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.job = f"solve {MODEL} --discount 0.9 -o 'the result.h5'"
        self.solved = self.summary(self.job)
        self.result = (self.folder / "the result.h5").rename(self.folder / "r.h5")

    def test_a_result_records_its_origin_and_verify_compares_it(self) -> None:
        with h5py.File(self.result) as result:
            stored = dict(result.attrs)
        self.assertEqual(shlex.split(stored["command_line"])[1:], shlex.split(self.job + " --json"))
        self.assertIn(stored["version"], self.launch("--version").stdout)
        self.assertEqual(stored["ranks"], self.solved["ranks"])

        self.launch(f"generate {MODEL} -o m.csv")
        self.assertEqual(self.summary("verify m.csv r.h5")["fingerprint"], stored["fingerprint"])
        self.assertIn("another input", self.launch(f"verify {MODEL},seed=2 r.h5", 4).stdout)
        self.refuse("verify gen:garnet,n=9,actions=2 r.h5", 3, f"computed from {MODEL}")

    def test_an_edit_is_taken_as_meant_and_damage_is_refused(self) -> None:
        intact = self.result.read_bytes()
        with h5py.File(self.result, "r+") as result:
            places = {name: result[name].id.get_offset() for name in ["value", "action"]}
            result["value"][7] += 1
        self.assertNotIn("another input", self.launch(f"verify {MODEL} r.h5", 4).stdout)

        def damage(place: int, replacement: bytes) -> None:
            self.result.write_bytes(
                intact[:place] + replacement + intact[place + len(replacement) :]
            )

        evaluate = f"evaluate {MODEL} --discount 0.9 --policy r.h5"
        damage(places["value"] + 800, bytes(8))
        self.refuse(f"{evaluate} --initial r.h5", 3, "/value: the checksum does not match")
        damage(places["action"] + 800, bytes(800))
        self.refuse(evaluate, 3, "/action: the checksum does not match")
        # HDF5 would never return from reading this heap of texts.
        damage(intact.index(b"GCOL") + 16, bytes(64))
        self.launch(f"verify {MODEL} r.h5")


if __name__ == "__main__":
    unittest.main()
