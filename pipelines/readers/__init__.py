"""From bytes to typed columns: locations, file formats, dates and numbers. Knows no retail."""
