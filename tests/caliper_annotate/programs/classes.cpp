// Prints what the C++ classes answer. Caliper 2.15 prints the same.
#include <caliper/Caliper.h>
#include <caliper/cali.h>
#include <caliper/common/Attribute.h>

#include <algorithm>

using cali::Variant;

static void show(const char *name) {
    cali::Caliper caliper;
    const cali::Attribute attribute = caliper.get_attribute(name);
    std::cout << attribute.name() << ": " << cali_type2string(attribute.type()) << ' ' << attribute.properties() << " ["
              << caliper.get(attribute).value() << "]\n";
}

static void variants() {
    const uint64_t address = 0xbeef;
    for (const Variant &value : {Variant(), Variant(true), Variant(-3), Variant(7u), Variant(0.5), Variant("text"),
                                 Variant(CALI_TYPE_UINT), Variant(CALI_TYPE_ADDR, &address, sizeof address),
                                 Variant(CALI_TYPE_USR, "\x01\xff", 2)}) {
        const std::string text = value.to_string();
        std::cout << value.type() << " [" << text << "] " << value.size() << ' ' << (value.to_id() == CALI_INV_ID)
                  << (Variant::from_string(value.type(), text.c_str()) == value) << (value < Variant(1.0)) << '\n';
    }
    char original[] = "copied", storage[8];
    const Variant copy = Variant(original).copy(storage);
    original[1] = 'x';
    std::cout << copy << ' ' << Variant::from_string(CALI_TYPE_INT, "x").empty() << '\n';
}

static void annotations() {
    cali::Annotation ratio("ratio");
    ratio.begin(0.5).begin(2);
    show("ratio");
    cali::Annotation copy = ratio;
    copy.end();
    show("ratio");
    ratio.end();

    const std::size_t bytes = 64;
    cali::Annotation("bytes", {{"unit", Variant("B")}}, CALI_ATTR_ASVALUE).set(bytes);
    show("bytes");
    cali::Caliper caliper;
    std::cout << caliper.get_attribute("bytes").get(caliper.get_attribute("unit")) << '\n';
    {
        cali::Annotation::AutoScope guard(cali::Annotation("busy").begin());
        show("busy");
    }
    show("busy");
}

static void loops() {
    {
        cali::Loop loop("sweep");
        { cali::Loop copy(loop); }
        cali::Loop::Iteration iteration(loop.iteration(4));
        show("loop");
        show("iteration#sweep");
    }
    show("loop");
    show("iteration#sweep");
}

static void attributes() {
    cali::Caliper caliper = cali::Caliper::instance();
    const cali::Attribute grid = caliper.create_attribute("grid", CALI_TYPE_INT, CALI_ATTR_NESTED | CALI_ATTR_LEVEL_2);
    caliper.begin(grid, Variant(3));
    const cali::Entry innermost = caliper.get_path_node();
    std::cout << grid.level() << grid.is_nested() << grid.is_global() << (innermost.attribute() == grid.id()) << ' '
              << innermost.value() << '\n';
    caliper.end(grid);

    const cali::Attribute turn = caliper.create_attribute("turn", CALI_TYPE_INT, CALI_ATTR_ASVALUE);
    caliper.set(turn, Variant(1));
    std::cout << caliper.exchange(turn, Variant(2)) << '\n';
    show("turn");

    const cali::Attribute size = caliper.create_attribute("size", CALI_TYPE_INT, CALI_ATTR_GLOBAL | CALI_ATTR_ASVALUE);
    caliper.set(size, Variant(40));
    for (const cali::Entry &entry : caliper.get_globals()) std::cout << entry.value(size);
    const std::vector<cali::Attribute> all = caliper.get_all_attributes();
    std::cout << ' ' << std::count(all.begin(), all.end(), grid) << !caliper.get_attribute("missing") << '\n';
}

int main() {
    variants();
    annotations();
    loops();
    attributes();
}
