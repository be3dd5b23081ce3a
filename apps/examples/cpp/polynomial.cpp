// Fits a quartic with the model builder: polynomial ../polynomial.csv
#include <iostream>
#include <lockstep/lockstep.hpp>

using namespace lockstep;

void quartic(Builder& model) {
  const std::vector<Real> x = model.data("x");
  const std::vector<Real> y = model.data("y");
  const std::vector<Real> c = model.parameters("c", {5}, between(-200, 200));
  const Real sigma2 = model.parameter("sigma2", positive());

  model.prior(c, uniform(-200, 200));
  model.add(-log(sigma2), Builder::Part::kPrior);  // Jeffreys's prior
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Real mean = c[0] + x[i] * (c[1] + x[i] * (c[2] + x[i] * (c[3] + x[i] * c[4])));
    model.observe(y[i], normal(mean, sqrt(sigma2)));
  }
}

int main(int argc, char** argv) try {
  const Result result = sample(Model(quartic, Data::read(argc > 1 ? argv[1] : "polynomial.csv")));
  std::cout << to_table(result.summary);
  for (const std::string& warning : result.summary.warnings) std::cerr << warning << '\n';
  return result.summary.converged ? 0 : 3;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
