//! Pages, boards and charts for reports.
