"""SMILES strings become graphs of heavy atoms and bonds, through rdkit."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from jaxsemi.data.descriptors import describe_molecules
from jaxsemi.data.graphset import OK, GraphSet, offsets_of
from jaxsemi.data.schema import Schema
from jaxsemi.errors import InputError

EMPTY_SMILES, BAD_SMILES, LONG_SMILES = "empty SMILES", "invalid SMILES", "SMILES too long"
MAX_SMILES_LENGTH = 20_000
MAX_ATOMS, MAX_RINGS = 2000, 200  # finding rings takes memory that grows with the square

_ATOM_LABELS = {
    "element": "GetAtomicNum",
    "aromaticity": "GetIsAromatic",
    "hydrogens": "GetTotalNumHs",
    "charge": "GetFormalCharge",
    "ring": "IsInRing",
}
_BOND_FIELDS = ("GetBeginAtomIdx", "GetEndAtomIdx", "GetBondType")
_STEREO = {
    "R": 1,
    "r": 1,
    "S": 2,
    "s": 2,
    "STEREOE": 3,
    "STEREOTRANS": 3,
    "STEREOZ": 4,
    "STEREOCIS": 4,
}


def from_smiles(smiles: Sequence[str], parents: bool = True) -> GraphSet:
    """One graph for each string. One that cannot be read has no nodes, and a status.

    With `parents`, a molecule loses its salts, solvents and any charge that a proton can undo.
    """
    status, sizes, bond_counts, molecules, places, stereo = [], [], [], [], array("i"), array("b")
    with _rdkit() as chem:
        atom_columns = {getattr(chem.Atom, name): array("i") for name in _ATOM_LABELS.values()}
        bond_columns = {getattr(chem.Bond, name): array("i") for name in _BOND_FIELDS}
        for text in smiles:
            molecule, state = _molecule(chem, text)
            kept: Sequence[int] = range(molecule.GetNumAtoms())
            if parents and state == OK and any(mark in text for mark in (".", "+", "-]")):
                molecule, kept = _parent(chem, molecule)
            atoms = _atoms(molecule)
            bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
            for items, columns in ((atoms, atom_columns), (bonds, bond_columns)):
                for get, column in columns.items():
                    column.extend(map(get, items))
            status.append(state)
            molecules.append(molecule)
            places.extend(kept)
            marked = "@" in text or "/" in text or "\\" in text
            stereo.extend(_stereo(atoms, bonds) if marked else bytes(len(atoms)))
            sizes.append(len(atoms))
            bond_counts.append(len(bonds))
    table = np.column_stack(list(bond_columns.values()))
    graphs = GraphSet.from_edges(
        sizes,
        table[:, :2] + np.repeat(offsets_of(sizes)[:-1], bond_counts)[:, None],
        node_labels=np.column_stack(list(atom_columns.values())),
        edge_labels=table[:, 2],
    )
    with _rdkit():
        descriptors = describe_molecules(molecules, graphs)
    return replace(
        graphs,
        schema=Schema(node_labels=tuple(_ATOM_LABELS), edge_labels=True, parents=parents),
        node_ids=np.array(places),
        stereo=np.array(stereo),
        descriptors=descriptors,
        status=np.array(status, object),
        smiles=np.array(smiles, object),
    )


def is_smiles(text: str) -> bool:
    with _rdkit() as chem:
        return _molecule(chem, text)[1] == OK


def canonical(smiles: str) -> str:
    """The same text for every way to write a molecule or a salt of it."""
    with _rdkit() as chem:
        molecule, state = _molecule(chem, smiles)
        return chem.MolToSmiles(_parent(chem, molecule)[0]) if state == OK else smiles


def to_smiles(molecule: Any) -> str:
    """Of an RDKit molecule."""
    with _rdkit() as chem:
        return chem.MolToSmiles(molecule, canonical=False)


def sdf_records(lines: Iterable[str]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each record's SMILES, title and properties. One that cannot be read still counts."""
    record: list[str] = []
    for line in lines:
        if line.startswith("$$$$"):
            yield _sdf_record(record)
            record = []
        else:
            record.append(line)
    if "".join(record).strip():
        yield _sdf_record(record)


def _sdf_record(lines: list[str]) -> tuple[str, str, dict[str, str]]:
    with _rdkit() as chem:
        (supplier := chem.SDMolSupplier()).SetData("".join(lines) + "$$$$\n")
        title, molecule = "".join(lines[:1]).strip(), next(supplier, None)
        if molecule is None:
            return "?", title, {}
        return to_smiles(molecule), title, {n: molecule.GetProp(n) for n in molecule.GetPropNames()}


def fragment(smiles: str, atom: int) -> str:
    """An atom and its neighbours, as SMILES that start from it."""
    with _rdkit() as chem:
        molecule = _molecule(chem, smiles)[0]
        atoms = [atom, *(other.GetIdx() for other in molecule.GetAtomWithIdx(atom).GetNeighbors())]
        return chem.MolFragmentToSmiles(
            molecule, atoms, rootedAtAtom=atom, allHsExplicit=True, canonical=False
        )


def depiction(smiles: str) -> tuple[np.ndarray, list[str]]:
    """Where each atom lies in a structural formula, and its symbol."""
    with _rdkit() as chem:
        from rdkit.Chem.rdDepictor import Compute2DCoords

        Compute2DCoords(molecule := _molecule(chem, smiles)[0])
        symbols = list(map(_symbol, _atoms(molecule)))
        return molecule.GetConformer().GetPositions()[:, :2], symbols


def scaffolds(smiles: Sequence[str] | np.ndarray) -> np.ndarray:
    """The Bemis-Murcko scaffold of each molecule, as SMILES. It is empty without a ring."""
    return _scaffolds(tuple(smiles))


@lru_cache(maxsize=1)  # every seed of an evaluation asks for the same ones
def _scaffolds(smiles: tuple[str, ...]) -> np.ndarray:
    with _rdkit() as chem:
        from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

        return np.array([MurckoScaffoldSmiles(mol=_molecule(chem, s)[0]) for s in smiles], object)


def _molecule(chem: Any, smiles: str) -> tuple[Any, str]:
    if not smiles:
        return chem.Mol(), EMPTY_SMILES
    if len(smiles) > MAX_SMILES_LENGTH:
        return chem.Mol(), LONG_SMILES
    # Left to itself, rdkit stops at a space or a foreign letter and keeps what came before.
    options = chem.SmilesParserParams()
    options.parseName, options.removeHs = False, "H" in smiles  # removing them copies the molecule
    readable = smiles.isascii() and smiles.isprintable()
    if readable and len(smiles) > 2 * MAX_RINGS and _too_large(chem, smiles):
        return chem.Mol(), LONG_SMILES
    molecule = chem.MolFromSmiles(smiles, options) if readable else None
    return (molecule, OK) if molecule and molecule.GetNumAtoms() else (chem.Mol(), BAD_SMILES)


def _atoms(molecule: Any) -> list[Any]:
    """Mapping over indices is several times faster than rdkit's own iterators."""
    return list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))


def _symbol(atom: Any) -> str:
    count = atom.GetTotalNumHs() * (atom.GetSymbol() != "C")
    return atom.GetSymbol() + "H" * (count > 0) + str(count) * (count > 1)


def _too_large(chem: Any, smiles: str) -> bool:
    if (bare := chem.MolFromSmiles(smiles, sanitize=False)) is None:
        return False
    return bare.GetNumAtoms() > MAX_ATOMS or bare.GetNumBonds() - bare.GetNumAtoms() >= MAX_RINGS


def _parent(chem: Any, molecule: Any) -> tuple[Any, list[int]]:
    """The parent structure, and the place that each of its atoms had."""
    remover, chooser, uncharger = _standardisers()
    places = list(range(molecule.GetNumAtoms()))
    if len(chem.GetMolFrags(molecule)) > 1:
        for place, atom in enumerate(_atoms(molecule)):
            atom.SetIntProp("place", place)
        molecule = chooser.choose(remover.remove(molecule))
        places = [atom.GetIntProp("place") for atom in _atoms(molecule)]
    chem.SanitizeMol(molecule := uncharger.uncharge(molecule), catchErrors=True)
    chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    return molecule, places


@cache
def _standardisers() -> tuple[Any, Any, Any]:
    from rdkit.Chem.MolStandardize import rdMolStandardize as standardise

    remover = standardise.FragmentRemover(skip_if_all_match=True)
    return remover, standardise.LargestFragmentChooser(preferOrganic=True), standardise.Uncharger()


def _stereo(atoms: list[Any], bonds: list[Any]) -> list[int]:
    """Each atom's Cahn-Ingold-Prelog descriptor, or that of its double bond."""
    codes = [_STEREO[a.GetProp("_CIPCode")] if a.HasProp("_CIPCode") else 0 for a in atoms]
    for bond in bonds:
        if code := _STEREO.get(bond.GetStereo().name):
            codes[bond.GetBeginAtomIdx()] = codes[bond.GetEndAtomIdx()] = code
    return codes


@contextmanager
def _rdkit() -> Iterator[Any]:
    """The module rdkit.Chem, kept quiet."""
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise InputError(
            "Reading molecules needs rdkit: pip install rdkit, or the molecules extra."
        ) from None
    with rdBase.BlockLogs():
        yield Chem
