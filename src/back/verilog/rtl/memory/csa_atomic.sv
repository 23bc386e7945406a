// The arithmetic of an atomic: gives the new value of an element from the old one.
module csa_atomic #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter csa_pkg::type_t TYPE = csa_pkg::I64
) (
    input  logic [63:0] old_value,
    input  logic [63:0] operand,
    input  logic [63:0] expected,
    output logic [63:0] new_value
);
  logic unused;
  assign unused = ^{old_value, expected};

  if (OPERATION == csa_pkg::SWAP) begin : swap
    assign new_value = operand;
  end else if (OPERATION == csa_pkg::CAS) begin : compare_and_swap
    assign new_value = old_value == expected ? operand : old_value;
  end else begin : combine
    csa_pkg::fault_t unused_fault;
    csa_arithmetic #(.OPERATION(OPERATION), .TYPE(TYPE)) unit (
        .a(old_value), .b(operand), .c(64'd0), .result(new_value), .fault(unused_fault)
    );
  end
endmodule
