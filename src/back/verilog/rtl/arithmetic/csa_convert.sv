// The language's `as`: converts between any two scalar types, except to `bool`.
//
// A conversion between integers wraps. Only that of a float to an integer can fault.
module csa_convert #(
    parameter csa_pkg::type_t FROM = csa_pkg::I32,
    parameter int FROM_WIDTH = 32,
    parameter csa_pkg::type_t TO = csa_pkg::F32,
    parameter int TO_WIDTH = 32
) (
    input  logic [FROM_WIDTH-1:0] a,
    output logic [TO_WIDTH-1:0]   result,
    output csa_pkg::fault_t       fault
);
  localparam int FROM_EXPONENT_BITS = FROM == csa_pkg::F32 ? 8 : 11;
  localparam int FROM_FRACTION_BITS = FROM == csa_pkg::F32 ? 23 : 52;
  localparam int TO_EXPONENT_BITS = TO == csa_pkg::F32 ? 8 : 11;
  localparam int TO_FRACTION_BITS = TO == csa_pkg::F32 ? 23 : 52;

  if (csa_pkg::is_float(FROM) && csa_pkg::is_float(TO)) begin : g_float_to_float
    csa_float_to_float #(
        .FROM_EXPONENT_BITS(FROM_EXPONENT_BITS), .FROM_FRACTION_BITS(FROM_FRACTION_BITS),
        .TO_EXPONENT_BITS(TO_EXPONENT_BITS), .TO_FRACTION_BITS(TO_FRACTION_BITS)
    ) u_convert (
        .a, .result
    );
    assign fault = csa_pkg::NO_FAULT;
  end else if (csa_pkg::is_float(FROM)) begin : g_float_to_integer
    logic fits;
    csa_float_to_integer #(
        .EXPONENT_BITS(FROM_EXPONENT_BITS), .FRACTION_BITS(FROM_FRACTION_BITS),
        .WIDTH(TO_WIDTH), .SIGNED(csa_pkg::is_signed(TO))
    ) u_convert (
        .a, .result, .fits
    );
    assign fault = fits ? csa_pkg::NO_FAULT : csa_pkg::INVALID_CONVERSION;
  end else if (FROM == csa_pkg::BOOL && csa_pkg::is_float(TO)) begin : g_bool_to_float
    // 1.0 has the bias as its exponent, and no fraction.
    assign result = {2'b00, {(TO_EXPONENT_BITS - 1) {a}}, {TO_FRACTION_BITS{1'b0}}};
    assign fault = csa_pkg::NO_FAULT;
  end else if (csa_pkg::is_float(TO)) begin : g_integer_to_float
    csa_integer_to_float #(
        .WIDTH(FROM_WIDTH), .SIGNED(csa_pkg::is_signed(FROM)),
        .EXPONENT_BITS(TO_EXPONENT_BITS), .FRACTION_BITS(TO_FRACTION_BITS)
    ) u_convert (
        .a, .result
    );
    assign fault = csa_pkg::NO_FAULT;
  end else begin : g_integer_to_integer
    csa_resize #(
        .FROM_WIDTH(FROM_WIDTH), .TO_WIDTH(TO_WIDTH), .SIGNED(csa_pkg::is_signed(FROM))
    ) u_convert (
        .a, .result
    );
    assign fault = csa_pkg::NO_FAULT;
  end
endmodule
