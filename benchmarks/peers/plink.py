"""PLINK 1.9's BOOST (Wan et al. 2010), the geneticists' scan of all pairs, as a ranker."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from thesis.common.optional import UnavailableError

from .pair_test import columns_of

PROGRAM = "plink1.9"  # Debian's name for it
_BED_HEADER = bytes([0x6C, 0x1B, 0x01])  # the format's magic number, then "one SNP after another"
_BED_CODES = np.array([0b11, 0b10, 0b00], np.uint8)  # of 0, 1 and 2 copies of the first allele


def _write_fileset(stem: Path, X: np.ndarray, y: np.ndarray) -> None:
    """PLINK's .bed, .bim and .fam files. A SNP is named by its column, and the greater label marks the cases."""
    codes = np.zeros((X.shape[1], -(-len(X) // 4) * 4), np.uint8)
    codes[:, : len(X)] = _BED_CODES[X.T.astype(np.int8)]
    packed = codes[:, 0::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6
    stem.with_suffix(".bed").write_bytes(_BED_HEADER + packed.tobytes())
    stem.with_suffix(".bim").write_text("".join(f"1 {snp} 0 {snp + 1} A C\n" for snp in range(X.shape[1])))
    status = np.where(y == y.max(), 2, 1)
    stem.with_suffix(".fam").write_text("".join(f"f{row} i{row} 0 0 1 {status[row]}\n" for row in range(len(y))))


def boost(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    """The columns of the most significant pairs that BOOST reports, which may be fewer than were asked for."""
    if not shutil.which(PROGRAM):
        raise UnavailableError(f"{PROGRAM} is not installed.")
    with tempfile.TemporaryDirectory() as folder:
        stem = Path(folder, "snps")
        _write_fileset(stem, X, y)
        command = [PROGRAM, "--bfile", str(stem), "--fast-epistasis", "boost", "--threads", "1", "--out", str(stem)]
        done = subprocess.run([*command, "--memory", "2000"], capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{PROGRAM} failed: {done.stderr.strip()}")
        report = pd.read_csv(stem.with_suffix(".epi.cc"), sep=r"\s+")
    return columns_of(
        report.sort_values(["P", "STAT"], ascending=[True, False])[["SNP1", "SNP2"]].to_numpy(), max(sizes)
    )
