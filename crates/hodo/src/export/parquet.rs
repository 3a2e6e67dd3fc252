//! A folder with a Parquet file for each table, written a row group at a time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use hodo_report::tables::{Cell, Sink, Table, Type};
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::TempPath;

use crate::output;

/// A row group ends at either.
const GROUP_ROWS: usize = 1 << 18;
const GROUP_TEXT_BYTES: usize = 16 << 20;
/// The key under which a file names its table. By it, hodo knows what it may replace.
const OWNER: &str = "hodo.table";

enum Values {
    Int(Vec<i64>),
    Float(Vec<f64>),
    Bool(Vec<bool>),
    Text(Vec<ByteArray>),
}

struct Column {
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
    values: Values,
}

struct TableFile {
    writer: SerializedFileWriter<File>,
    temporary: TempPath,
    columns: Vec<Column>,
    text_bytes: usize,
}

/// By table.
pub struct Folder(Vec<TableFile>);

fn path_of(directory: &Path, table: Table) -> PathBuf {
    directory.join(table.name()).with_extension("parquet")
}

fn is_own(path: &Path, table: Table) -> Option<()> {
    fs::symlink_metadata(path).ok().filter(|found| found.is_file())?;
    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok()?;
    footer.file_metadata().key_value_metadata()?.contains(&ownership(table)).then_some(())
}

fn ownership(table: Table) -> KeyValue {
    KeyValue::new(OWNER.into(), table.name().to_owned())
}

/// The library wraps the causes that matter, such as a full disk.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}

/// Writes every table, even an empty one, so that none is left from another run. Until all are whole, none is replaced.
pub fn write(directory: &Path, fill: impl FnOnce(&mut Folder) -> io::Result<()>) -> anyhow::Result<()> {
    for &table in Table::ALL {
        let path = path_of(directory, table);
        let is_free = fs::symlink_metadata(&path).is_err() || is_own(&path, table).is_some();
        ensure!(is_free, "{path:?} is not a table that hodo wrote, so it stays; choose another directory");
    }
    let written = || {
        fs::create_dir_all(directory)?;
        let files = Table::ALL.iter().map(|&table| TableFile::create(directory, table));
        let mut folder = Folder(files.collect::<io::Result<_>>()?);
        fill(&mut folder)?;
        let whole = folder.0.into_iter().map(TableFile::finish).collect::<Result<Vec<_>, _>>().map_err(cause)?;
        whole.into_iter().zip(Table::ALL).try_for_each(|(file, &table)| Ok(file.persist(path_of(directory, table))?))
    };
    written().map_err(|error| output::failure(&format!("{directory:?}"), error))
}

impl TableFile {
    fn create(directory: &Path, table: Table) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_key_value_metadata(Some(vec![ownership(table)]));
        let (mut fields, mut columns) = (String::new(), Vec::new());
        for &(name, kind) in table.columns() {
            let (physical, logical, values) = match kind {
                Type::Int => ("INT64", "", Values::Int(Vec::new())),
                Type::Float => ("DOUBLE", "", Values::Float(Vec::new())),
                Type::Bool => ("BOOLEAN", "", Values::Bool(Vec::new())),
                Type::Text => ("BYTE_ARRAY", "(UTF8)", Values::Text(Vec::new())),
            };
            fields += &format!("OPTIONAL {physical} {name} {logical};");
            columns.push(Column { levels: Vec::new(), values });
            // Times seldom repeat, but lie close together.
            if name.ends_with("_ns") {
                properties = properties
                    .set_column_dictionary_enabled(name.into(), false)
                    .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
            }
        }
        let schema = parse_message_type(&format!("message {} {{ {fields} }}", table.name())).map_err(cause)?;
        let (file, temporary) = output::temporary_file(directory)?.into_parts();
        let writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build())).map_err(cause)?;
        Ok(Self { writer, temporary, columns, text_bytes: 0 })
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for Column { levels, values } in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has these columns");
            let present = Some(&levels[..]);
            match values {
                Values::Int(it) => column.typed::<Int64Type>().write_batch(it.drain(..).as_slice(), present, None),
                Values::Float(it) => column.typed::<DoubleType>().write_batch(it.drain(..).as_slice(), present, None),
                Values::Bool(it) => column.typed::<BoolType>().write_batch(it.drain(..).as_slice(), present, None),
                Values::Text(it) => column.typed::<ByteArrayType>().write_batch(it.drain(..).as_slice(), present, None),
            }?;
            column.close()?;
            levels.clear();
        }
        self.text_bytes = 0;
        group.close().map(drop)
    }

    fn finish(mut self) -> Result<TempPath, ParquetError> {
        if !self.columns[0].levels.is_empty() {
            self.write_group()?;
        }
        self.writer.close().map(|_| self.temporary)
    }
}

impl Sink for Folder {
    #[inline]
    fn row(&mut self, table: Table, cells: &[Cell<'_>]) -> io::Result<()> {
        let file = &mut self.0[table as usize];
        assert_eq!(cells.len(), file.columns.len(), "a row does not fit {table:?}");
        for (Column { levels, values }, &cell) in file.columns.iter_mut().zip(cells) {
            levels.push((!matches!(cell, Cell::Null)).into());
            match (values, cell) {
                (_, Cell::Null) => {}
                (Values::Int(values), Cell::Int(value)) => values.push(value),
                (Values::Float(values), Cell::Float(value)) => values.push(value),
                (Values::Bool(values), Cell::Bool(value)) => values.push(value),
                (Values::Text(values), Cell::Text(text)) => {
                    file.text_bytes += text.len();
                    values.push(text.into());
                }
                _ => unreachable!("a cell does not fit {table:?}"),
            }
        }
        let is_full = file.columns[0].levels.len() >= GROUP_ROWS || file.text_bytes >= GROUP_TEXT_BYTES;
        if is_full { file.write_group().map_err(cause) } else { Ok(()) }
    }
}
