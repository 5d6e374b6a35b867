# The bladder paper: a signature of three classes of RNA, molecular subtypes, and what the signature's genes do.
# For glioma, add `--folder ../shared/data/pancancer/tcga-lgg`. `a|b` is the first of those columns that a cohort has.
folder: ../../shared/data/bladder/tcga-blca
expression: [expression.parquet, mirna.parquet]
clinical: clinical.csv
time: os_days
event: os_event
steps:
  - method: multiomic-cox
    set: {biotypes: genes.csv, compare_with: "age,sex,stage|grade"}
    steps:
      - {name: multiomic-risk, set: {signatures: ../../reference/genesets/hallmark.gmt.gz}}
      # As in the paper: half of the patients train, and subsets are ranked by vital status.
      - {name: multiomic-risk-half, set: {split: 0.5, auc: vital-status, repeats: 1}}
  - {analyze: roc, model: multiomic-risk-half, compare_with: stage|grade}
  - train: subtypes
    name: multiomic-subtypes
    label: mrna_subtype|idh_codel_subtype
    set:
      biotypes: genes.csv
      risk_model: multiomic-risk-half@latest
      annotations: stage|grade,tp53_mutation|idh_status
  - analyze: coexpression
    signature: multiomic-risk
    genes: genes.csv
    genes_where: gene_type=protein_coding
    gene_sets: ../../reference/genesets/go_bp.gmt.gz
  - {analyze: gsva, genes: coexpression, by: stage|grade}
  - {analyze: correlation, genes: multiomic-risk}
  - {analyze: location, genes: multiomic-risk, table: ../../reference/protein-atlas/subcellular.csv.gz}
  # The paper's own five RNAs stay with the bladder data, since the glioma cohort lacks some of them.
  - train: formula
    name: bladder-five-rna
    expression: [../../bladder/tcga-blca/expression.parquet, ../../bladder/tcga-blca/mirna.parquet]
    clinical: ../../bladder/tcga-blca/clinical.csv
    set: {weights: bladder-five-rna, compare_with: "age,sex,stage"}
  # Neither cohort has normal tissue, so this runs on pairs from eleven other cancers. Give your own pairs here.
  - analyze: differential
    name: tumour-against-normal
    genes: bladder-five-rna
    expression: ../../pancancer/tcga-pairs-11/expression.parquet
    clinical: ../../pancancer/tcga-pairs-11/clinical.csv
    control: tissue=normal
