// Writes the function table as a page of the manual.
#include <fmt/core.h>

#include <lockstep/stan.hpp>
#include <map>

#include "stan/library/builtin.hpp"
#include "stan/library/signature.hpp"
#include "stan/syntax/parser.hpp"

namespace lockstep {
namespace {

/// A row for each list of signatures, with all the functions that have just that list.
std::string format_group_table(const stan::FunctionGroup& group) {
  std::map<std::string, std::string> signatures;
  for (const stan::Builtin& builtin : group.functions) {
    std::string& list = signatures[builtin.name];
    list += (list.empty() ? "" : "; ") + builtin.signatures;
  }
  std::vector<std::pair<std::string, std::string>> rows;
  for (const stan::Builtin& builtin : group.functions) {
    const auto entry = signatures.extract(builtin.name);
    if (entry.empty()) continue;
    const std::string_view symbol = stan::get_infix_symbol(builtin.name);
    const std::string name = builtin.name.starts_with("operator") ? fmt::format("`{}`", symbol)
                             : symbol.empty() || symbol.starts_with('|')
                                 ? fmt::format("`{}`", builtin.name)
                                 : fmt::format("`{}` (`{}`)", builtin.name, symbol);
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const auto& r) { return r.second == entry.mapped(); });
    if (row == rows.end()) {
      rows.emplace_back(name, entry.mapped());
    } else {
      row->first += ", " + name;
    }
  }
  std::string table = fmt::format("\n## {}\n\n| Functions | Signatures |\n|---|---|\n", group.title);
  for (const auto& [names, list] : rows) table += fmt::format("| {} | `{}` |\n", names, list);
  return table;
}

}  // namespace

std::string stan_function_reference() {
  std::string page =
      "# Stan functions\n\n"
      "Every function that a program may call, with the meaning that Stan's functions reference gives it. This page "
      "is\n"
      "generated from the function table. [The Stan language](stan.md) lists the differences from Stan.\n\n"
      "A signature is `result(arguments)`. An `int` can stand for a `real`, and `[]` or `[,]` makes an array.\n\n"
      "| Keyword | Meaning |\n|---|---|\n";
  for (const stan::SignatureKeyword& keyword : stan::kSignatureLegend)
    page += fmt::format("| `{}` | {} |\n", keyword.keyword, keyword.meaning);
  for (const stan::FunctionGroup& group : stan::get_function_groups()) page += format_group_table(group);
  return page +
         "\n## Functions of functions\n\n"
         "`reduce_sum`, `reduce_sum_static` and `map_rect` run as plain loops. Threads run the chains and the\n"
         "long sums, however those are written.\n";
}

}  // namespace lockstep
