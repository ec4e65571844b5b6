"""SMILES strings become graphs of heavy atoms and bonds, through rdkit."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from jaxsemi.data.graphset import OK, GraphSet, offsets_of
from jaxsemi.data.schema import Schema
from jaxsemi.errors import InputError

EMPTY_SMILES, BAD_SMILES, LONG_SMILES = "empty SMILES", "invalid SMILES", "SMILES too long"
MAX_SMILES_LENGTH = 20_000

_ATOM_LABELS = {
    "element": "GetAtomicNum",
    "aromaticity": "GetIsAromatic",
    "hydrogens": "GetTotalNumHs",
    "charge": "GetFormalCharge",
    "ring": "IsInRing",
}
_BOND_FIELDS = ("GetBeginAtomIdx", "GetEndAtomIdx", "GetBondType")


def from_smiles(smiles: Sequence[str]) -> GraphSet:
    """One graph for each string. One that cannot be read has no nodes, and a status."""
    status, sizes, bond_counts = [], [], []
    with _rdkit() as chem:
        atom_columns = {getattr(chem.Atom, name): array("i") for name in _ATOM_LABELS.values()}
        bond_columns = {getattr(chem.Bond, name): array("i") for name in _BOND_FIELDS}
        for text in smiles:
            molecule, state = _molecule(chem, text)
            # Mapping over indices is several times faster than rdkit's own iterators.
            atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
            bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
            for items, columns in ((atoms, atom_columns), (bonds, bond_columns)):
                for get, column in columns.items():
                    column.extend(map(get, items))
            status.append(state)
            sizes.append(len(atoms))
            bond_counts.append(len(bonds))
    table = np.column_stack(list(bond_columns.values()))
    graphs = GraphSet.from_edges(
        sizes,
        table[:, :2] + np.repeat(offsets_of(sizes)[:-1], bond_counts)[:, None],
        node_labels=np.column_stack(list(atom_columns.values())),
        edge_labels=table[:, 2],
    )
    return replace(
        graphs,
        schema=Schema(node_labels=tuple(_ATOM_LABELS), edge_labels=True),
        status=np.array(status, object),
        smiles=np.array(smiles, object),
    )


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
    options.parseName = False
    readable = smiles.isascii() and smiles.isprintable()
    molecule = chem.MolFromSmiles(smiles, options) if readable else None
    return (molecule, OK) if molecule and molecule.GetNumAtoms() else (chem.Mol(), BAD_SMILES)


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
