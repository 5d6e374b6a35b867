# From breast tumour cells to patients' risk groups; docs/cell-prognosis.md has the results.
# Give --folder if the public cohorts are elsewhere, and -o FOLDER for the analyses' tables and figures.
folder: ../../shared/data
steps:
  - expression: singlecell/chung2017-breast-tumour/cells.h5ad
    set: {learner: svm, biotype: both}
    steps:
      - {train: celltype, name: breast-cell-group, label: group6, set: {compare_learners: true}}
      - {train: celltype, name: breast-cell-group-coding, label: group6, set: {biotype: protein-coding}}
      - {train: celltype, name: breast-cell-group-lncrna, label: group6, set: {biotype: lncRNA}}
      - {train: celltype, name: breast-cell-subtype, label: subtype}
      - {analyze: composition, model: breast-cell-group}
      - analyze: enrichment
        genes: breast-cell-group:HER2+
        background: singlecell/chung2017-breast-tumour/cells.h5ad
        gene_sets: reference/genesets/go_bp.gmt.gz

  - expression: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    time: os_days
    event: os_event
    steps:
      - {train: cox, name: breast-cell-risk, genes: breast-cell-group}
      # Each type's markers in its own patients. HER2-positive patients have too few deaths here for a model.
      - genes: breast-cell-group:ER+
        where: er_status=Positive
        steps:
          - {train: cox, name: breast-er-risk}
          - {analyze: stage-anova, name: er-stage, levels: [I, II, III-IV]}
      - genes: breast-cell-group:TNBC
        where: [er_status=Negative, pr_status=Negative, her2_ihc=Negative]
        steps:
          - {train: cox, name: breast-tnbc-risk}
          - {analyze: stage-anova, name: tnbc-stage, levels: [I, II, III-IV]}
      - genes: breast-cell-group:HER2+
        where: her2_ihc=Positive
        analyze: stage-anova
        name: her2-stage
        levels: [I, II, III-IV]

  # Frozen, on the other subtype.
  - validate: breast-er-risk
    cohort: tcga-er-negative
    expression: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    time: os_days
    event: os_event
    where: er_status=Negative
  - validate: breast-tnbc-risk
    cohort: tcga-er-positive
    expression: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    time: os_days
    event: os_event
    where: er_status=Positive

  # TCGA-BRCA has only 3 deaths in stage I.
  - clinical: breast/metabric/clinical.csv
    genes: breast-cell-group
    time: os_months
    event: os_event
    steps:
      - {train: cox, name: breast-stage-1-risk, expression: breast/metabric/expression.parquet, where: stage=I}
      - {analyze: alterations, maf: breast/metabric/mutations.tsv.gz}
