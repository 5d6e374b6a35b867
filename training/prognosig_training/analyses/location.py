"""Where in the cell a list's proteins are found, from a table such as the Human Protein Atlas's."""

import re
from collections import defaultdict

import pandas as pd
from pydantic import Field

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.files import read_gene_table
from prognosig_contracts.files.columns import GENE_ID, SYMBOL, first_named
from prognosig_contracts.genes import name_features
from prognosig_contracts.recipe import File, FileOrName, GeneOptions, Names
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import Analysis
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.assembly.roster import Roster
from prognosig_training.figures.signature import location_bars
from prognosig_training.progress import Progress
from prognosig_training.result import Result

_NAMES_A_LOCATION = re.compile("location|locali[sz]ation|compartment", re.IGNORECASE)


class Location(Analysis, GeneOptions):
    genes: FileOrName = Field(description="A gene list or table, a built-in panel or a model.")
    table: File = Field(description="Genes and their locations: one a row, or several joined by | or ;.")
    columns: Names = Field(default=[], title="COL,COL", description="By default, those called location or compartment.")

    def run(self, progress: Progress) -> Result:
        listed, known = listed_genes(self, Store.from_environment()), self._locations()
        assert listed
        places = {gene: sorted(known.get(gene, ())) for gene in name_features(listed.genes).names}
        absent = [gene for gene, own in places.items() if not own]
        genes = pd.DataFrame({"gene": list(places), "locations": ["; ".join(own) for own in places.values()]})
        everywhere = pd.Series([place for own in known.values() for place in own]).value_counts() / len(known)
        holders = defaultdict[str, list[str]](list)
        for gene, own in places.items():
            for place in own:
                holders[place].append(gene)
        rows = [(place, len(own), everywhere[place], " ".join(own)) for place, own in holders.items()]
        shared = pd.DataFrame(rows, columns=["location", "count", "share_in_table", "genes"])
        shared = shared.sort_values(["count", "location"], ascending=[False, True], ignore_index=True)
        summary = {"genes": len(places), "located": len(places) - len(absent), "locations": len(shared)}
        figures = {"locations": location_bars(shared, summary["located"])} if rows else {}
        remarks = [f"The table has no location for {len(absent):,} genes: {some(absent)}."] if absent else []
        return Result({"genes": genes, "locations": shared}, figures, summary, remarks)

    def _locations(self) -> dict[str, set[str]]:
        table = read_gene_table(self.table)
        header, rows = list(table.columns), Roster(table.ids, table.columns, table.source)
        columns, at = (
            self.columns or list(filter(_NAMES_A_LOCATION.search, header)),
            first_named(header, SYMBOL + GENE_ID),
        )
        if at is None or not columns:
            raise InputError(
                f"{table.source} needs a column of genes and one of locations, and has {some(header)}. Head them "
                "'gene' and 'location', or name the locations with --columns."
            )
        spelled = list(set(filter(None, rows.cells(header[at]))))
        if not spelled:
            raise InputError(f"In {table.source}, the column '{header[at]}' names no gene. Fill it in, or remove it.")
        symbol, known = dict(zip(spelled, name_features(spelled).names, strict=True)), dict[str, set[str]]()
        for column in columns:
            for gene, cell in zip(rows.cells(header[at]), rows.cells(column), strict=True):
                if gene and (places := set(map(str.strip, re.split("[|;]", cell or ""))) - {""}):
                    known.setdefault(symbol[gene], set()).update(places)
        if not known:
            raise InputError(f"In {table.source}, {some(columns)} holds no location. Name another with --columns.")
        return known
