// Parses, checks and traces any text as a Stan program. Its data, as JSON, follow a line that holds "@".
#include <cctype>
#include <cstdint>
#include <lockstep/error.hpp>
#include <random>
#include <string>

#include "graph/graph.hpp"
#include "model/trace_builder.hpp"
#include "stan/check/checker.hpp"
#include "stan/run/blocks.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t max_size);

// Few byte mutations leave a program well typed, so most mutations replace a token: a number by a boundary value, and
// a name by a slice of itself or by another name.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 8 == 0) return LLVMFuzzerMutate(bytes, size, max_size);
  std::string text(bytes, bytes + size);
  const auto pick_token = [&] {
    const auto is_in_token = [&](std::size_t i) {
      return i < size && (std::isalnum(bytes[i]) != 0 || bytes[i] == '_');
    };
    std::size_t first = random() % size;
    while (first < size && !is_in_token(first)) ++first;
    std::size_t last = first;
    while (first > 0 && is_in_token(first - 1)) --first;
    while (is_in_token(last)) ++last;
    return std::pair(first, text.substr(first, last - first));
  };
  const char* numbers[] = {"0", "0", "1", "2", "3", "5", "9", "-1", "2147483647", "1e308", "(0.0/0)"};
  const char* slices[] = {"[2:1]", "[:1]", "[2:]", "[, 2:1]", "[2:1, 2:1]", "[:1, :1]", "[{1, 1}]", "'"};
  const auto [first, token] = pick_token();
  text.replace(first, token.size(),
               std::isdigit(static_cast<unsigned char>(token[0])) != 0 ? numbers[random() % std::size(numbers)]
               : random() % 2 == 0                                     ? token + slices[random() % std::size(slices)]
                                                                       : pick_token().second);
  return text.copy(reinterpret_cast<char*>(bytes), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  using namespace lockstep;
  const std::string text(bytes, bytes + size);
  const std::size_t separator = text.find("\n@\n");
  const auto program = stan::compile(stan::Text(text.substr(0, separator), "fuzz.stan", {}));
  const Data data = stan::select_data(
      *program, separator == std::string::npos ? Data() : Data::from_json(text.substr(separator + 3)));
  const stan::DataState state = stan::run_data_blocks(*program, data, 1);
  const Definition definition = [&](Builder& builder) { stan::run_model_blocks(*program, state, builder); };

  for (const bool is_plain : {true, false}) {
    graph::Graph graph;
    const graph::Recording recording(graph);
    const auto make_input = [&, count = 0]() mutable {
      return is_plain ? Real(1.0 / ++count - 0.3) : graph.add_input();
    };
    const model::Instance instance{definition, data};
    model::run_definitions({&instance, 1}, model::make_inputs({}, make_input, is_plain),
                           {.needs_generated_quantities = true, .factor_recording = model::FactorRecording::kAll});
  }
  return 0;
} catch (const lockstep::Error&) {
  return 0;
}
