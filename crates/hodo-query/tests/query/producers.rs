//! Chaining and merging queries.

use hodo_query::{Attribute, Entry, Properties, Query, Table, Type};

use crate::support::{VISITS, on_visits, push_visits, report, spec};

#[test]
fn local_results_feed_a_cross_query() {
    let cross = "select path, side, min(inclusive#time), max(inclusive#time) where not region=solve, not region=io \
                 group by path, side format expand";
    let text = report(cross, |cross| {
        let side = cross.context_mut().define(Attribute::new("side", Type::String, Properties::AS_VALUE));
        (0..2).try_for_each(|rank| {
            let mut local = Query::new(&spec(&format!("select inclusive_sum(time) where rank={rank} group by path")));
            push_visits(&mut local, &VISITS)?;
            cross.push_table(&local.finish()?, &[Entry::Value(side, "cpu".into())])
        })
    });
    assert_eq!(text.unwrap(), "path=main,side=cpu,min#inclusive#time=3.000000,max#inclusive#time=13.000000\n");
}

#[test]
fn partial_results_merge_across_processes() {
    for query in [
        "let t=scale(time,2) select path, count(), avg(t), variance(t), inclusive_sum(calls), max(region), \
         inclusive_percent_total(t) group by path format json",
        "let t=scale(time,2) select path, t where t>2 order by t desc format table",
    ] {
        let merged = report(query, |whole| {
            VISITS.chunks(2).try_for_each(|visits| {
                let mut part = Query::new(&spec(query));
                push_visits(&mut part, visits)?;
                let mut message = Vec::new();
                part.into_partial()?.write(&mut message)?;
                whole.merge_partial(&Table::read_cali("message", message.as_slice())?)
            })
        });
        assert_eq!(merged.unwrap(), on_visits(query));
    }
}

#[test]
fn the_order_of_setting_attributes_splits_no_group() {
    let text = report("select count() group by a, b format expand", |query| {
        let context = query.context_mut();
        let [a, b] = ["a", "b"].map(|name| context.define(Attribute::new(name, Type::Bool, Properties::default())));
        let nodes = [[a, b], [b, a]].map(|[outer, inner]| {
            let outer = context.child(None, outer, true.into());
            context.child(Some(outer), inner, true.into())
        });
        nodes.into_iter().try_for_each(|node| query.push(&[Entry::Node(node)]))
    });
    assert_eq!(text.unwrap(), "count=2\n");
}
