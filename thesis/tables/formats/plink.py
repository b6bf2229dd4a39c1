"""PLINK's genotypes: a `.bed` with its `.bim` and `.fam`, or a `.raw`. Both give the copies of the first allele."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from thesis.tables import errors
from thesis.tables.errors import TableError, check_size
from thesis.tables.formats.decoding import count_lines, read_lines
from thesis.tables.request import ReadRequest
from thesis.tables.roles import Contents, Roles, assign_roles

PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_BLOCK = 1 << 22  # genotypes converted at once

_BED_HEADER_SIZE = 3  # two bytes of signature, and a third that is 1 if the file is in order of SNPs
_SAMPLES_PER_BYTE = 4  # in a .bed, each has two bits, from the lowest up
_COPIES_BY_BITS = np.array([2, np.nan, 1, 0], np.float16)
_BITS_BY_BYTE = (np.arange(256)[:, None] >> np.array([0, 2, 4, 6])) & 0b11
_COPIES_BY_BYTE = _COPIES_BY_BITS[_BITS_BY_BYTE]  # (256, 4)

_MISSING_CALL = "/"  # stands in for a .raw's NA, as the character just before "0", "1" and "2"
_COPIES_BY_CALL = np.array([np.nan, 0, 1, 2], np.float16)
_ALLELE_SUFFIX = re.compile(r"_(?!HET$)[^_]+$")


class _Cohort(NamedTuple):
    people: list[list[str]]  # each one's fields, as in `PEDIGREE`
    snps: list[str]
    genotypes: np.ndarray  # float16 (SNPs, people)


def _read_fields(path: Path) -> Iterator[list[str]]:
    """The rows of a .fam or a .bim, both of which have six fields."""
    for number, line in enumerate(read_lines(path, "utf-8"), 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) != len(PEDIGREE):
            raise TableError(f"Line {number} of {path.name} has {len(fields)} values, not {len(PEDIGREE)}.")
        yield fields


def _read_snp_names(bim: Path) -> list[str]:
    """A SNP without a name is called by its chromosome and position."""
    names = []
    for chromosome, name, _, position, _, _ in _read_fields(bim):
        names.append(f"{chromosome}:{position}" if name == "." else name)
    return names


def _companion(bed: Path, suffix: str) -> Path:
    """The .bim or the .fam beside a .bed, whose name may go on, as `study.bed.gz` does."""
    stem = re.sub(r"(?i)\.bed(\.\w+)?$", "", bed.name)
    companion = bed.with_name(stem + suffix)
    if not companion.is_file():
        raise TableError(f"A .bed file needs its .bim and .fam beside it, and there is no {companion.name}.")
    return companion


def _unpack_bed(file: BinaryIO, n_snps: int, n_people: int, bytes_per_snp: int) -> np.ndarray:
    genotypes = np.empty((n_snps, n_people), np.float16)
    step = max(1, _BLOCK // n_people)
    for start in range(0, n_snps, step):
        packed = np.frombuffer(file.read(step * bytes_per_snp), np.uint8)
        copies = _COPIES_BY_BYTE.take(packed, axis=0).reshape(-1, _SAMPLES_PER_BYTE * bytes_per_snp)
        genotypes[start : start + step] = copies[:, :n_people]  # a SNP's last byte may have unused bits
    return genotypes


def _read_bed(path: Path, named: Path) -> _Cohort:
    bim = _companion(named, ".bim")
    fam = _companion(named, ".fam")
    check_size(count_lines(fam, "utf-8"), count_lines(bim, "utf-8"), genotypes=True)
    people = list(_read_fields(fam))
    snps = _read_snp_names(bim)
    bytes_per_snp = math.ceil(len(people) / _SAMPLES_PER_BYTE)
    expected_size = _BED_HEADER_SIZE + bytes_per_snp * len(snps)
    with path.open("rb") as file:
        header = file.read(_BED_HEADER_SIZE)
        if header[2] != 1:
            raise TableError("The .bed file is in the old order, by sample. `plink --make-bed` rewrites it.")
        if path.stat().st_size != expected_size or not people:
            raise TableError(
                f"The size of the .bed file does not fit the {len(people):,} samples of {fam.name} "
                f"and the {len(snps):,} SNPs of {bim.name}."
            )
        genotypes = _unpack_bed(file, len(snps), len(people), bytes_per_snp)
    return _Cohort(people, snps, genotypes)


def _parse_genotypes(text: str) -> np.ndarray:
    """One person's genotypes in a .raw. Plain calls are looked up by byte, which is quicker than parsing numbers."""
    characters = np.frombuffer(text.replace("NA", _MISSING_CALL).encode(), np.uint8)
    calls = (characters[::2] - np.uint8(ord(_MISSING_CALL))).astype(np.intp)
    gaps = characters[1::2]
    if (gaps <= ord(" ")).all() and (calls < len(_COPIES_BY_CALL)).all():
        return _COPIES_BY_CALL[calls]
    dosages = np.array(text.replace("NA", "nan").split(), float)
    if (np.abs(dosages - 1) > 1).any():
        raise ValueError("a genotype is not between 0 and 2")
    return dosages


def _split_raw_line(line: str) -> tuple[list[str], np.ndarray]:
    """A person's pedigree and genotypes. A line that ends early has no genotypes."""
    fields = line.strip().split(maxsplit=len(PEDIGREE))
    if len(fields) <= len(PEDIGREE):
        return fields, np.empty(0)
    return fields[:-1], _parse_genotypes(fields[-1])


def holds_genotypes(path: Path) -> bool:
    """Whether a file that starts like a .raw is one, and not a table of covariates."""
    try:
        _, first_person = islice(read_lines(path, "utf-8"), 2)
        _, genotypes = _split_raw_line(first_person)
    except ValueError:
        return False
    return len(genotypes) > 0


def _read_raw(path: Path) -> _Cohort:
    lines = read_lines(path, "utf-8")
    snps = next(lines).split()[len(PEDIGREE) :]
    height = count_lines(path, "utf-8")
    check_size(height - 1, len(snps), genotypes=True)
    people: list[list[str]] = []
    genotypes = np.empty((len(snps), height), np.float16)
    for number, line in enumerate(lines, 2):
        try:
            pedigree, row = _split_raw_line(line)
        except ValueError as error:
            raise TableError(f"Line {number}: {error}.") from error
        if not pedigree:
            continue
        if len(row) != len(snps) or not snps:
            raise TableError(f"Line {number} has {len(row):,} genotypes, but the header names {len(snps):,}.")
        genotypes[:, len(people)] = row
        people.append(pedigree)
    # PLINK appends the counted allele to each name. Without it, the names are those of the .bim.
    names = [_ALLELE_SUFFIX.sub("", snp) for snp in snps]
    return _Cohort(people, names, genotypes[:, : len(people)])


def phenotype(values: pd.Series, request: ReadRequest, may_be_coded: bool) -> pd.Series:
    """The values under PLINK's convention that -9 is missing.

    If they `may_be_coded` as case and control, 0 is missing too, where the rest are 1 (control) and 2 (case).
    """
    case_control = may_be_coded and values.dropna().isin([-9, 0, 1, 2]).all()
    absent = values.isin([-9, 0] if case_control else [-9])
    if absent.any():
        if case_control:
            notice = "As in PLINK, a phenotype of 0 or -9 is missing, 1 is a control and 2 a case."
            if (values == 0).any():
                notice += f" If 0 is a value, give --numeric {values.name}."
        elif may_be_coded:
            notice = "As in PLINK, a phenotype of -9 is missing."
        else:
            notice = f"As in PLINK, -9 is missing in {values.name!r}."
        request.notices.append(notice)
    return values.mask(absent)


def _typed_phenotype(written: pd.Series, roles: Roles, request: ReadRequest) -> pd.Series:
    """The column PHENOTYPE as numbers, or as text if it has no number and more than two values."""
    text = written.mask(written.isin(["NA", "nan", *request.missing]))
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    is_target = roles.target == "PHENOTYPE"
    if is_target and 0 < numbers.count() < text.count():
        word = text[numbers.isna()].dropna().iloc[0]
        raise TableError(f"The phenotype {word!r} is not a number. Give --missing.")
    if is_target or "PHENOTYPE" in roles.keep:
        numbers = phenotype(numbers, request, may_be_coded="PHENOTYPE" not in roles.numeric)
    if numbers.count() == 0 and text.nunique() > 2:
        return text
    return numbers


def read_plink(path: Path, named: Path, kind: str, request: ReadRequest) -> Contents:
    """The pedigree as a frame, with the genotypes beside it.

    `kind` is "bed" or "raw". `named` is the file that the user named, and `path` holds its unpacked bytes.
    """
    cohort = _read_bed(path, named) if kind == "bed" else _read_raw(path)
    if not cohort.people:
        raise TableError("The file has no rows of data.")
    roles = assign_roles(PEDIGREE + cohort.snps, request)
    misused_snps = {roles.target, *roles.categorical} - {None, *PEDIGREE}
    if misused_snps:
        snp = misused_snps.pop()
        raise TableError(f"{snp!r} is a SNP, which is read as a count. The target is PHENOTYPE, or in --labels.")

    text = pd.DataFrame(cohort.people, columns=PEDIGREE, dtype=object)
    frame = text.astype("category")
    frame["SEX"] = text.SEX.map({"1": 1.0, "2": 2.0}).astype(float)
    frame["PHENOTYPE"] = _typed_phenotype(text.PHENOTYPE, roles, request)

    def written(name: str) -> np.ndarray:
        return text.get(name, text.IID).to_numpy()

    return Contents(frame, roles, written, identifier="IID", genotypes=cohort.genotypes)


def genotype_frame(genotypes: np.ndarray, names: list[str], snps: np.ndarray, samples: np.ndarray) -> pd.DataFrame:
    """Some SNPs of some samples, both in rising order. It overwrites `genotypes`, so as to need no second copy."""
    whole = genotypes if genotypes.base is None else genotypes.base
    memory = whole.reshape(-1)[: len(snps) * len(samples)]
    kept = memory.reshape(len(snps), len(samples))
    step = max(1, _BLOCK // len(samples))
    for start in range(0, len(snps), step):
        block = slice(start, start + step)
        kept[block] = genotypes[snps[block]].take(samples, axis=1)
    if kept.size <= errors.MAX_CELLS:  # sums of float16 lose digits, so it is used only where memory demands it
        kept = kept.astype(np.float32)
    return pd.DataFrame(kept.T, columns=[names[snp] for snp in snps], copy=False)
