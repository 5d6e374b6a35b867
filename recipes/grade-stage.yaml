# The grade and stage study: `prognosig train --recipe recipes/grade-stage.yaml -o results`. See docs/grade-stage.md.
# Give --folder if the public cohorts are elsewhere.
folder: ../../shared/data
expression: breast/tcga-brca-paired/expression.parquet
clinical: breast/tcga-brca-paired/clinical.csv
background: breast/tcga-brca-paired/expression.parquet
control: tissue=normal
method: svm-rfe
steps:
  - {analyze: coverage, name: printed-panels}
  - {analyze: differential, name: by-grade, by: grade}
  - {analyze: differential, name: by-stage, by: stage, levels: [I, II, III-IV]}
  - {analyze: differential, name: raised, direction: raised, fold_change: 1.5}
  - {analyze: monotone, name: grade-genes, genes: raised, label: grade}
  - {analyze: monotone, name: stage-genes, genes: raised, label: stage, levels: [I, II, III-IV]}
  - {analyze: enrichment, name: grade-hallmarks, genes: grade-genes}
  - {analyze: enrichment, name: stage-hallmarks, genes: stage-genes}
  - {analyze: enrichment, name: grade-hallmarks-among-raised, genes: grade-genes, background: raised}
  - {analyze: enrichment, name: stage-hallmarks-among-raised, genes: stage-genes, background: raised}
  - {analyze: enrichment, name: grade-pathways, genes: grade-genes, gene_sets: reference/genesets/reactome.gmt.gz}
  - {analyze: enrichment, name: stage-pathways, genes: stage-genes, gene_sets: reference/genesets/reactome.gmt.gz}

  # Do those genes move the same way in other patients?
  - control:
    steps:
      - analyze: replication
        name: grade-genes-in-tcga
        trends: grade-genes
        label: grade
        expression: breast/tcga-brca/expression.parquet
        clinical: breast/tcga-brca/clinical.csv
      - analyze: replication
        name: grade-genes-in-scanb
        trends: grade-genes
        label: grade
        expression: breast/scanb-gse96058/expression.parquet
        clinical: breast/scanb-gse96058/clinical.csv
      - analyze: replication
        name: grade-genes-in-nki
        trends: grade-genes
        label: grade
        expression: breast/nki/expression.parquet
        clinical: breast/nki/clinical.csv
      - analyze: replication
        name: grade-genes-in-metabric
        trends: grade-genes
        label: grade
        expression: breast/metabric/expression.parquet
        clinical: breast/metabric/clinical.csv
      - analyze: replication
        name: stage-genes-in-tcga
        trends: stage-genes
        label: stage
        levels: [I, II, III-IV]
        expression: breast/tcga-brca/expression.parquet
        clinical: breast/tcga-brca/clinical.csv

  # Which proteins reach blood or urine. secretome.yaml has a stricter model for blood too.
  - method: secretome
    expression: reference/proteins/human.fasta.gz
    clinical: reference/body-fluids/by_gene.csv.gz
    set:
      labels_are: detected
      caveat: >-
        Labels: PeptideAtlas builds, and for plasma Geyer 2016, through PaxDb 5.0 (CC BY 4.0). Later builds include the
        earlier samples, and single spectra count. Sequences: Swiss-Prot of January 2014, one precursor a gene, for 92%
        of protein-coding genes.
    steps:
      - {name: plasma, endpoint: detected in plasma, label: plasma_studies, set: {positive: [1, 2, 3, 4]}}
      - {name: urine, endpoint: detected in urine, label: urine_studies, set: {positive: [1, 2]}}
  - {analyze: monotone, name: grade-genes-in-blood, genes: raised, reaches: plasma, label: grade}
  - {analyze: monotone, name: grade-genes-in-urine, genes: raised, reaches: urine, label: grade}
  - {analyze: monotone, name: stage-genes-in-blood, genes: raised, reaches: plasma, label: stage, levels: [I, II, III-IV]}
  - {analyze: monotone, name: stage-genes-in-urine, genes: raised, reaches: urine, label: stage, levels: [I, II, III-IV]}

  # Breast cancer against ten other types, and against normal breast.
  - expression: pancancer/tcga-pairs-11/expression.parquet
    clinical: pancancer/tcga-pairs-11/clinical.csv
    set: {select: cancer-specific, cancer: cancer_type=BRCA, control: tissue=normal, max_genes: 20}
    steps:
      - {analyze: cancer-specific, name: breast-specific, cancer: cancer_type=BRCA}
      - {name: breast-or-normal, label: tissue, where: cancer_type=BRCA}
      - label: cancer_type
        levels: ["other=*", BRCA]
        where: tissue=tumor
        steps:
          - {name: breast-or-other}
          - {name: breast-or-other-blood, reaches: plasma, set: {max_genes: 36}}
          - {name: breast-or-other-urine, reaches: urine, set: {max_genes: 15}}

  # Each fold finds its own raised and monotone genes, and eliminates among those.
  - set: {select: [differential, monotone], direction: raised, fold_change: 1.5, max_genes: 30}
    steps:
      - label: grade
        steps:
          - {name: grade}
          - {name: grade-3, levels: [1-2, 3]}
          - {name: grade-2, levels: [1, 2]}
          - {name: grade-3-loo, levels: [1-2, 3], set: {folds: loo}}
          - {name: grade-2-loo, levels: [1, 2], set: {folds: loo}}
          - {name: grade-3-blood, levels: [1-2, 3], reaches: plasma}
          - {name: grade-2-blood, levels: [1, 2], reaches: plasma}
          - {name: grade-3-urine, levels: [1-2, 3], reaches: urine}
          - {name: grade-2-urine, levels: [1, 2], reaches: urine}
      - label: stage
        set: {trend_levels: [I, II, III-IV]}
        steps:
          - {name: stage, levels: [I, II, III-IV]}
          - {name: stage-3, levels: [I-II, III-IV]}
          - {name: stage-2, levels: [I, II]}
          - {name: stage-3-loo, levels: [I-II, III-IV], set: {folds: loo}}
          - {name: stage-2-loo, levels: [I, II], set: {folds: loo}}
          - {name: stage-3-blood, levels: [I-II, III-IV], reaches: plasma}
          - {name: stage-2-blood, levels: [I, II], reaches: plasma}
          - {name: stage-3-urine, levels: [I-II, III-IV], reaches: urine}
          - {name: stage-2-urine, levels: [I, II], reaches: urine}

      # The grade panels again, on the genes that each other cohort has too.
      - label: grade
        steps:
          - {name: grade-3-for-scanb, levels: [1-2, 3], genes: breast/scanb-gse96058/expression.parquet}
          - {name: grade-2-for-scanb, levels: [1, 2], genes: breast/scanb-gse96058/expression.parquet}
          - {name: grade-3-for-nki, levels: [1-2, 3], genes: breast/nki/expression.parquet}
          - {name: grade-2-for-nki, levels: [1, 2], genes: breast/nki/expression.parquet}
          - {name: grade-3-for-metabric, levels: [1-2, 3], genes: breast/metabric/expression.parquet}
          - {name: grade-2-for-metabric, levels: [1, 2], genes: breast/metabric/expression.parquet}

  # The mapping to each platform sees its expression and ER status, and no grade.
  - adapt: grade-3-for-scanb
    name: grade-3-on-scanb
    reference: breast/scanb-gse96058/expression.parquet
    clinical: breast/scanb-gse96058/clinical.csv
    match: er_status
  - validate: grade-3-on-scanb
    cohort: scanb
    expression: breast/scanb-gse96058/expression.parquet
    clinical: breast/scanb-gse96058/clinical.csv
    label: grade
    levels: [1-2, 3]
  - adapt: grade-2-for-scanb
    name: grade-2-on-scanb
    reference: breast/scanb-gse96058/expression.parquet
    clinical: breast/scanb-gse96058/clinical.csv
    match: er_status
  - validate: grade-2-on-scanb
    cohort: scanb
    expression: breast/scanb-gse96058/expression.parquet
    clinical: breast/scanb-gse96058/clinical.csv
    label: grade
    levels: [1, 2]
  - adapt: grade-3-for-nki
    name: grade-3-on-nki
    reference: breast/nki/expression.parquet
    clinical: breast/nki/clinical.csv
    match: er_status
  - validate: grade-3-on-nki
    cohort: nki
    expression: breast/nki/expression.parquet
    clinical: breast/nki/clinical.csv
    label: grade
    levels: [1-2, 3]
  - adapt: grade-2-for-nki
    name: grade-2-on-nki
    reference: breast/nki/expression.parquet
    clinical: breast/nki/clinical.csv
    match: er_status
  - validate: grade-2-on-nki
    cohort: nki
    expression: breast/nki/expression.parquet
    clinical: breast/nki/clinical.csv
    label: grade
    levels: [1, 2]
  - adapt: grade-3-for-metabric
    name: grade-3-on-metabric
    reference: breast/metabric/expression.parquet
    clinical: breast/metabric/clinical.csv
    match: er_status
  - validate: grade-3-on-metabric
    cohort: metabric
    expression: breast/metabric/expression.parquet
    clinical: breast/metabric/clinical.csv
    label: grade
    levels: [1-2, 3]
  - adapt: grade-2-for-metabric
    name: grade-2-on-metabric
    reference: breast/metabric/expression.parquet
    clinical: breast/metabric/clinical.csv
    match: er_status
  - validate: grade-2-on-metabric
    cohort: metabric
    expression: breast/metabric/expression.parquet
    clinical: breast/metabric/clinical.csv
    label: grade
    levels: [1, 2]
