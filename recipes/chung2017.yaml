# Cells of 11 breast cancer patients. Give --folder if the public cohorts are elsewhere.
folder: ../../shared/data
method: celltype
group: patient
models:
  # Tumour, immune and stromal cells. The source chose these genes with the labels, so the accuracy is optimistic.
  - name: breast-cell-type
    expression: singlecell/chung2017-breast-all-cells/cells.h5ad
    label: cell_type
  # The paper's four subtypes, by its own steps. A patient has one subtype, so compare the two accuracies on the card.
  - name: breast-cell-subtype
    expression: singlecell/chung2017-breast-tumour/cells.h5ad
    label: subtype
    set: {learner: svm}
