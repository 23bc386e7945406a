// Gives an arithmetic unit one vector in each cycle, and stops the simulation at a wrong answer. A
// vector is a line with three operands, the result, and the name of the exception or `none`.
module csa_checker #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter csa_pkg::type_t TO = TYPE,
    parameter string VECTORS = ""
) (
    input logic clock
);
  logic [63:0] a, b, c, result, expected;
  csa_pkg::fault_t fault, expected_fault;
  logic has_vector = 0;
  int passed = 0;
  int file;

  csa_arithmetic #(.OPERATION(OPERATION), .TYPE(TYPE), .TO(TO)) unit (.*);

  initial file = $fopen(VECTORS, "r");
  final $display("%s has passed %0d vectors", VECTORS, passed);

  always @(posedge clock) begin
    logic [63:0] next_a, next_b, next_c, next_result;
    string name;
    int fields;
    if (has_vector) begin
      if (fault != expected_fault || (fault == csa_pkg::NO_FAULT && result != expected)) begin
        $fatal(1, "%s of %h, %h, %h gives %h and fault %0d", VECTORS, a, b, c, result, fault);
      end
      passed <= passed + 1;
    end

    if (file == 0) $fatal(1, "cannot open %s", VECTORS);
    fields = $fscanf(file, "%h %h %h %h %s", next_a, next_b, next_c, next_result, name);
    has_vector <= fields == 5;
    {a, b, c, expected} <= {next_a, next_b, next_c, next_result};
    if (name == "divide-by-zero") expected_fault <= csa_pkg::DIVIDE_BY_ZERO;
    else if (name == "overflow") expected_fault <= csa_pkg::OVERFLOW;
    else if (name == "invalid-conversion") expected_fault <= csa_pkg::INVALID_CONVERSION;
    else expected_fault <= csa_pkg::NO_FAULT;
  end
endmodule
