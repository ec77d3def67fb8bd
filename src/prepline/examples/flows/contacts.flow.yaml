# Try it: change the variable "department" to Sales, then click any node.
prepline: 1
name: Contacts at large accounts
description: Contacts of a chosen department at accounts with 1,000 or more employees. The data is generated.
variables:
  department:
    type: text
    default: Finance
    label: Department
    description: Engineering, Finance, Legal, Marketing, Operations or Sales.
nodes:
  contacts:
    type: source
    label: Contacts
    path: generated-data/contacts.csv
  accounts:
    type: source
    label: Accounts
    path: generated-data/accounts.csv
  in_department:
    type: filter
    label: In the department
    input: contacts
    conditions:
      - {column: Department, operator: equals, variable: department}
  large_accounts:
    type: filter
    label: Large accounts
    input: accounts
    conditions:
      - {column: Employees, operator: greater_or_equal, value: 1000}
  # Contacts at smaller accounts leave by the port with_account.left_unmatched.
  with_account:
    type: join
    label: Add the account
    left: in_department
    right: large_accounts
    keys:
      - {left: AccountId, right: Id}
  mailing_list:
    type: select
    label: Mailing list
    input: with_account
    columns: [FirstName, LastName, Title, Department, Email, Name, Employees, Country]
    rename: {Name: Account}
  result:
    type: output
    label: Save the list
    input: mailing_list
    path: out/${department} contacts.csv
layout:
  contacts: [0, 0]
  accounts: [0, 120]
  in_department: [224, 0]
  large_accounts: [224, 120]
  with_account: [448, 60]
  mailing_list: [672, 60]
  result: [896, 60]
