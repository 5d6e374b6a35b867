"""What `celltype` adds to the shared pipeline: its gene filters, the test for unknown cells, and evidence by donor."""
