//! Values between Lua and JSON.

use mlua::{Lua, Table};
use serde_json::{Map, Value, json};

const MAX_DEPTH: usize = 96;
/// Where a table's list part goes when it also has named fields.
pub const LIST_PART: &str = "keys";
/// The registry entry that holds the metatable of vectors.
pub const VECTOR: &str = "cavok.vector";

/// Converts a Lua value, paying one of `budget` for each value and 64 bytes of text in it.
pub fn to_json(value: &mlua::Value, budget: &mut usize) -> Result<Value, String> {
    convert(value, budget, 0)
}

fn convert(value: &mlua::Value, budget: &mut usize, depth: usize) -> Result<Value, String> {
    let cost = 1 + value.as_string().map_or(0, |text| text.as_bytes().len() / 64);
    *budget = budget.checked_sub(cost).ok_or("the script has made too many settings")?;
    match value {
        mlua::Value::Nil => Ok(Value::Null),
        null if null.is_null() => Ok(Value::Null),
        mlua::Value::Boolean(flag) => Ok(json!(flag)),
        mlua::Value::Integer(number) => Ok(json!(number)),
        mlua::Value::Number(number) if number.is_finite() => Ok(json!(number)),
        mlua::Value::Number(number) => Err(format!("expected a finite number, found {number}")),
        mlua::Value::String(text) => Ok(json!(&*text.to_str().map_err(|_| "a string is not valid UTF-8")?)),
        mlua::Value::Table(_) if depth == MAX_DEPTH => Err("a table holds itself, or is nested too deeply".into()),
        mlua::Value::Table(table) => convert_table(table, budget, depth + 1),
        other => Err(format!("a {} cannot be a setting", other.type_name())),
    }
}

fn convert_table(table: &Table, budget: &mut usize, depth: usize) -> Result<Value, String> {
    let (mut list, mut named) = (Vec::new(), Map::new());
    for pair in table.pairs::<mlua::Value, mlua::Value>() {
        let (key, value) = pair.map_err(|error| error.to_string())?;
        let value = convert(&value, budget, depth)?;
        match convert(&key, budget, depth)? {
            Value::String(name) => drop(named.insert(name, value)),
            index => list.push((index.as_u64().ok_or(format!("a table has the key {index}"))?, value)),
        }
    }
    // Lua's own order changes from run to run.
    named.sort_keys();
    list.sort_by_key(|(index, _)| *index);
    if let Some((_, missing)) = list.iter().zip(1..).find(|((index, _), expected)| index != expected) {
        return Err(format!("item {missing} of a list is nil"));
    }
    let list: Vec<_> = list.into_iter().map(|(_, value)| value).collect();
    if list.is_empty() && named.keys().eq(["x", "y", "z"]) && named.values().all(Value::is_number) {
        return Ok(named.into_values().collect());
    }
    Ok(match (list.is_empty(), named.is_empty()) {
        (true, _) => Value::Object(named),
        (false, true) => Value::Array(list),
        (false, false) => Value::Object(named.into_iter().chain([(LIST_PART.into(), list.into())]).collect()),
    })
}

/// Converts JSON. Lists of three numbers become vectors, and null becomes nil.
pub fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Null => mlua::Value::Nil,
        Value::Bool(flag) => mlua::Value::Boolean(*flag),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => mlua::Value::Integer(whole),
            None => mlua::Value::Number(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => mlua::Value::String(lua.create_string(text)?),
        Value::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for item in items {
                // A nil would end the list early.
                table.raw_push(if item.is_null() { mlua::Value::NULL } else { to_lua(lua, item)? })?;
            }
            if items.len() == 3 && items.iter().all(Value::is_number) {
                table.set_metatable(Some(lua.named_registry_value(VECTOR)?))?;
            }
            mlua::Value::Table(table)
        }
        Value::Object(map) => {
            let table = lua.create_table_with_capacity(0, map.len())?;
            map.iter().try_for_each(|(key, item)| table.raw_set(key.as_str(), to_lua(lua, item)?))?;
            mlua::Value::Table(table)
        }
    })
}
