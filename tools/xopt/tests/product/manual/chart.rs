//! Draws `docs/speed-ups.svg` from the "Speed-up" columns of `docs/performance.md`.

use std::fs;

use super::repository;

const LABEL_WIDTH: f64 = 250.0;
const BAR_WIDTH: f64 = 380.0;
const ROW_HEIGHT: usize = 22;

/// Each heading that has figures, and then the label and the value of each.
fn rows(page: &str) -> Vec<(&str, Option<f64>)> {
    let (mut rows, mut heading, mut column) = (Vec::new(), "", None);
    for line in page.lines() {
        heading = line.strip_prefix("## ").unwrap_or(heading);
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        if let Some(found) = cells.iter().position(|&cell| cell == "Speed-up") {
            column = Some(found);
            rows.push((heading, None));
        }
        if !line.starts_with('|') {
            column = None;
        }
        let value = column.and_then(|at| cells[at].strip_suffix('x')?.parse().ok());
        rows.extend(value.map(|value| (cells[1], Some(value))));
    }
    rows
}

fn draw(rows: &[(&str, Option<f64>)]) -> String {
    let scale = BAR_WIDTH / rows.iter().filter_map(|row| row.1).fold(1.0, f64::max);
    let row = |(index, &(label, value)): (usize, &(&str, Option<f64>))| {
        let (top, baseline) = (index * ROW_HEIGHT + 8, index * ROW_HEIGHT + 21);
        let Some(value) = value else {
            return format!("<text x='8' y='{baseline}' font-weight='bold'>{label}</text>\n");
        };
        let (width, even) = (value * scale, LABEL_WIDTH + scale);
        format!(
            "<text x='20' y='{baseline}'>{label}</text>\
             <rect x='{LABEL_WIDTH}' y='{top}' width='{width:.0}' height='17' fill='#3b76b7'/>\
             <path d='M{even:.0} {top}v17' stroke='white'/>\
             <text x='{:.0}' y='{baseline}'>{value:.1}x</text>\n",
            LABEL_WIDTH + width + 6.0
        )
    };
    let (width, height) = (LABEL_WIDTH + BAR_WIDTH + 60.0, rows.len() * ROW_HEIGHT + 12);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='sans-serif' font-size='13'>\n\
         <rect width='{width}' height='{height}' fill='white'/>\n{}</svg>\n",
        String::from_iter(rows.iter().enumerate().map(row))
    )
}

#[test]
fn the_chart_shows_the_current_figures() {
    let page = fs::read_to_string(repository().join("docs/performance.md")).unwrap();
    let (chart, path) = (draw(&rows(&page)), repository().join("docs/speed-ups.svg"));
    if std::env::var_os("XOPT_REDRAW").is_some() {
        fs::write(&path, &chart).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == chart, "run this test with XOPT_REDRAW=1");
}
