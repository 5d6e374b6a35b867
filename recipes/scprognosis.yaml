# The scPrognosis study: `prognosig train --recipe recipes/scprognosis.yaml -o results`. See docs/scprognosis.md.
# Give --folder if the public cohorts are elsewhere, and --set repeats=100 for the paper's number of repeats.
folder: ../../shared/data
steps:
  - expression: singlecell/gambardella2022-breast-lines/cells.h5ad
    signature: breast-emt-10
    steps:
      - {analyze: trajectory, name: vim-time}
      - analyze: trajectory
        name: wanderlust-time
        markers: reference/scprognosis/emt_markers.csv.gz
        early: emt_type=Epi
        late: emt_type=Mes

  # These find both trajectories in the cache. NKI has 45 of GGI97's 94 genes, just under the usual half.
  - method: scprognosis
    set:
      cells: singlecell/gambardella2022-breast-lines/cells.h5ad
      signatures: reference/scprognosis/benchmark_signatures.gmt.gz
      signature_coverage: 0.45
      random_panels: 0
      folds: 10
      repeats: 1
    steps:
      - expression: breast/tcga-brca/expression.parquet
        clinical: breast/tcga-brca/clinical.csv
        steps:
          - {name: tcga-os-v, time: os_days, event: os_event}
          - {name: tcga-pfi-v, time: pfi_days, event: pfi_event}
      - expression: breast/nki/expression.parquet
        clinical: breast/nki/clinical.csv
        steps:
          - {name: nki-os-v, time: os_days, event: os_event}
          - {name: nki-dmfs-v, time: dmfs_days, event: dmfs_event}
      - name: scanb-os-v
        expression: breast/scanb-gse96058/expression.parquet
        clinical: breast/scanb-gse96058/clinical.csv
        time: os_days
        event: os_event

      - set: {markers: reference/scprognosis/emt_markers.csv.gz, early: emt_type=Epi, late: emt_type=Mes}
        steps:
          - expression: breast/tcga-brca/expression.parquet
            clinical: breast/tcga-brca/clinical.csv
            steps:
              - {name: tcga-os-w, time: os_days, event: os_event}
              - {name: tcga-pfi-w, time: pfi_days, event: pfi_event}
          - expression: breast/nki/expression.parquet
            clinical: breast/nki/clinical.csv
            steps:
              - {name: nki-os-w, time: os_days, event: os_event}
              - {name: nki-dmfs-w, time: dmfs_days, event: dmfs_event}
              # For the independent test, among the genes that TCGA has too.
              - genes: breast/tcga-brca/expression.parquet
                steps:
                  - {name: os-for-tcga, time: os_days, event: os_event}
                  - {name: dmfs-for-tcga, time: dmfs_days, event: dmfs_event}
          - name: scanb-os-w
            expression: breast/scanb-gse96058/expression.parquet
            clinical: breast/scanb-gse96058/clinical.csv
            time: os_days
            event: os_event

  # The paper's Tables 2 and 3.
  - analyze: rank
    name: c-index
    models: [tcga-os-v@latest, tcga-os-w@latest, tcga-pfi-v@latest, tcga-pfi-w@latest, nki-os-v@latest, nki-os-w@latest,
             nki-dmfs-v@latest, nki-dmfs-w@latest, scanb-os-v@latest, scanb-os-w@latest]
  - analyze: rank
    name: hazard-ratio
    metric: hazard_ratio
    models: [tcga-os-v@latest, tcga-os-w@latest, tcga-pfi-v@latest, tcga-pfi-w@latest, nki-os-v@latest, nki-os-w@latest,
             nki-dmfs-v@latest, nki-dmfs-w@latest, scanb-os-v@latest, scanb-os-w@latest]

  # The mapping to TCGA's platform sees its expression and ER status, and no outcome.
  - adapt: os-for-tcga
    name: os-on-tcga
    reference: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    match: er_status
  - validate: os-on-tcga
    cohort: tcga
    expression: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    time: os_days
    event: os_event
  - adapt: dmfs-for-tcga
    name: dmfs-on-tcga
    reference: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    match: er_status
  - validate: dmfs-on-tcga
    cohort: tcga
    expression: breast/tcga-brca/expression.parquet
    clinical: breast/tcga-brca/clinical.csv
    time: pfi_days
    event: pfi_event
