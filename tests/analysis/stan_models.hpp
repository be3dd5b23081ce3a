// Stan programs with their data, sampled in memory.
#pragma once

#include <string>
#include <vector>

#include "lockstep/analysis.hpp"
#include "lockstep/error.hpp"
#include "lockstep/sample.hpp"
#include "lockstep/stan.hpp"

namespace lockstep {

inline Model make_model(const std::string& program, const Data& data = {}) {
  return StanProgram::from_source(program).model(data);
}

inline Data read_workload_data(const std::string& name) {
  return Data::read(LOCKSTEP_SOURCE_DIR "/bench/workloads/" + name + ".json");
}

inline Model read_workload(const std::string& name, const Data& data) {
  return StanProgram::read(LOCKSTEP_SOURCE_DIR "/bench/workloads/" + name + ".stan").model(data);
}

inline Model read_workload(const std::string& name) { return read_workload(name, read_workload_data(name)); }

inline Candidate sample_candidate(const Model& model, std::uint64_t seed = 1, double ess = 10000) {
  SampleOptions options;
  options.seed = seed;
  options.ess = ess;
  return {"model " + std::to_string(seed), model, sample(model, options).run};
}

inline Evidence compute_evidence(const Model& model, std::uint64_t seed = 1) {
  return evidence(model, sample_candidate(model, seed).run);
}

inline std::vector<AnalysisIssueKind> get_kinds(const std::vector<AnalysisIssue>& issues) {
  std::vector<AnalysisIssueKind> kinds;
  kinds.reserve(issues.size());
  for (const AnalysisIssue& issue : issues) kinds.push_back(issue.kind);
  return kinds;
}

}  // namespace lockstep
