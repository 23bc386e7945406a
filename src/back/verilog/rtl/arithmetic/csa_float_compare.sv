// Compares two floats: EQ, NE, LT, LE, GT or GE.
//
// Without their signs, floats are ordered as integers are. The two zeros are equal. If either
// operand is a NaN, the operands are unordered, and only NE holds.
module csa_float_compare #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::LT,
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    output logic                                 result,
    output logic                                 unordered
);
  localparam int MAGNITUDE_BITS = EXPONENT_BITS + FRACTION_BITS;
  localparam logic [MAGNITUDE_BITS-1:0] INFINITY = {{EXPONENT_BITS{1'b1}}, {FRACTION_BITS{1'b0}}};

  logic a_sign, b_sign;
  logic [MAGNITUDE_BITS-1:0] a_magnitude, b_magnitude;
  assign {a_sign, a_magnitude} = a;
  assign {b_sign, b_magnitude} = b;
  assign unordered = a_magnitude > INFINITY || b_magnitude > INFINITY;

  // `a_is_lower` has a meaning only for operands that are ordered and not equal.
  logic equal, a_is_lower;
  assign equal = a == b || (a_magnitude == '0 && b_magnitude == '0);
  assign a_is_lower = a_sign != b_sign ? a_sign : (a_magnitude < b_magnitude) != a_sign;

  always_comb begin
    case (OPERATION)
      csa_pkg::EQ: result = !unordered && equal;
      csa_pkg::NE: result = unordered || !equal;
      csa_pkg::LT: result = !unordered && !equal && a_is_lower;
      csa_pkg::LE: result = !unordered && (equal || a_is_lower);
      csa_pkg::GT: result = !unordered && !equal && !a_is_lower;
      default:     result = !unordered && (equal || !a_is_lower);
    endcase
  end
endmodule
